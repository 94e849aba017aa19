package bind

import (
	"errors"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"warpbook/gpu/internal/gofront"
	"warpbook/internal/cell/typed"
)

// maxPlans is how many compiled kernels are kept.
const maxPlans = 256

var plans = newCache()

// cache keeps the most recently used plans. One function has several if it is generic
// or captures functions.
type cache struct {
	compiling sync.Mutex // so that two launches of a new kernel get the same plan
	recent    *lru.Cache[*gofront.Plan, *typed.Func]

	mu     sync.RWMutex
	byFunc map[*typed.Func][]*gofront.Plan // the lists are replaced, never changed
}

func newCache() *cache {
	c := &cache{byFunc: map[*typed.Func][]*gofront.Plan{}}
	c.recent, _ = lru.NewWithEvict(maxPlans, c.forget) // it fails only for a size below 1
	return c
}

func (c *cache) find(kernel Source, args []any) (*gofront.Plan, gofront.Values, error) {
	if plan, values := c.lookup(kernel, args); plan != nil {
		return plan, values, nil
	}
	c.compiling.Lock()
	defer c.compiling.Unlock()
	if plan, values := c.lookup(kernel, args); plan != nil {
		return plan, values, nil
	}
	plan, err := gofront.Kernel(kernel.Program, kernel.Closure, args)
	if err != nil {
		return nil, nil, err
	}
	c.add(kernel.Closure.Func, plan)
	values, ok := plan.Read(kernel.Program, kernel.Closure, args)
	if !ok {
		return nil, nil, errors.New("a variable that the kernel uses changed while it was being launched; is another goroutine writing to it?")
	}
	return plan, values, nil
}

func (c *cache) lookup(kernel Source, args []any) (*gofront.Plan, gofront.Values) {
	c.mu.RLock()
	candidates := c.byFunc[kernel.Closure.Func]
	c.mu.RUnlock()
	for _, plan := range slices.Backward(candidates) {
		if values, ok := plan.Read(kernel.Program, kernel.Closure, args); ok {
			c.recent.Get(plan)
			return plan, values
		}
	}
	return nil, nil
}

func (c *cache) add(fn *typed.Func, plan *gofront.Plan) {
	c.recent.Add(plan, fn)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byFunc[fn] = append(slices.Clip(c.byFunc[fn]), plan)
}

func (c *cache) forget(plan *gofront.Plan, fn *typed.Func) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byFunc[fn] = slices.DeleteFunc(slices.Clone(c.byFunc[fn]), func(p *gofront.Plan) bool { return p == plan })
	if len(c.byFunc[fn]) == 0 {
		delete(c.byFunc, fn)
	}
}

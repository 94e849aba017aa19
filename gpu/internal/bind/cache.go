package bind

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"warpbook/gpu/internal/gofront"
	"warpbook/internal/cell/typed"
)

// maxPlans is how many compiled kernels are kept.
const maxPlans = 256

var plans cache

// cache keeps the most recently used plans. One function has several if it is generic
// or captures functions.
type cache struct {
	compiling sync.Mutex // so that two launches of a new kernel get the same plan
	clock     atomic.Uint64

	mu      sync.RWMutex
	entries map[*typed.Func][]*entry // the lists are replaced, never changed
	count   int
}

type entry struct {
	plan *gofront.Plan
	used atomic.Uint64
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
	entries := c.entries[kernel.Closure.Func]
	c.mu.RUnlock()
	for _, e := range slices.Backward(entries) {
		if values, ok := e.plan.Read(kernel.Program, kernel.Closure, args); ok {
			e.used.Store(c.clock.Add(1))
			return e.plan, values
		}
	}
	return nil, nil
}

func (c *cache) add(fn *typed.Func, plan *gofront.Plan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[*typed.Func][]*entry{}
	}
	if c.count == maxPlans {
		c.evict()
	}
	e := &entry{plan: plan}
	e.used.Store(c.clock.Add(1))
	c.entries[fn] = append(slices.Clip(c.entries[fn]), e)
	c.count++
}

func (c *cache) evict() {
	var oldest *entry
	var owner *typed.Func
	for fn, entries := range c.entries {
		for _, e := range entries {
			if oldest == nil || e.used.Load() < oldest.used.Load() {
				oldest, owner = e, fn
			}
		}
	}
	c.entries[owner] = slices.DeleteFunc(slices.Clone(c.entries[owner]), func(e *entry) bool { return e == oldest })
	if len(c.entries[owner]) == 0 {
		delete(c.entries, owner)
	}
	c.count--
}

package bind_test

import (
	"go/types"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/typed"
)

// notebook is a program whose variables and functions a test can change.
type notebook struct {
	typed.Program
	variables map[string]any
	redefined map[string]*typed.Func
	sources   map[float64]*typed.Closure // by what the host function returns for 0
}

func (n *notebook) Global(v *types.Var) (reflect.Value, bool) {
	value, ok := n.variables[v.Name()]
	return reflect.ValueOf(value), ok
}

func (n *notebook) Declared(fn *types.Func) *typed.Func {
	if again := n.redefined[fn.Name()]; again != nil {
		return again
	}
	return n.Program.Declared(fn)
}

func (n *notebook) Open(fn reflect.Value) (*typed.Closure, bool) {
	closure, ok := n.sources[fn.Interface().(func(float64) float64)(0)]
	return closure, ok
}

func function(t *testing.T, text string) *typed.Closure {
	t.Helper()
	return source(t, text).Closure
}

type settings struct {
	name  string
	scale float64
	apply func(float64) float64
}

func newNotebook(t *testing.T) (*notebook, bind.Source) {
	t.Helper()
	kernel := source(t, `
var s *struct { name string; scale float64; apply func(float64) float64 }
func helper(x float64) float64 { return x + 1 }
func k(t gpu.Thread, out []float64) { out[0] = s.apply(helper(s.scale)) }`)
	n := &notebook{
		Program:   kernel.Program,
		variables: map[string]any{"s": &settings{"first", 1, math.Sqrt}},
		sources:   map[float64]*typed.Closure{7: function(t, "func k(x float64) float64 { return x + 7 }")},
	}
	kernel.Program = n
	return n, kernel
}

func TestAChangedNumberIsReadWithoutCompiling(t *testing.T) {
	n, kernel := newNotebook(t)
	before := mustBind(t, kernel, nil)
	n.variables["s"] = &settings{"second", 2, math.Sqrt}
	after := mustBind(t, kernel, nil)
	if before.Kernel != after.Kernel || reflect.DeepEqual(before.Args, after.Args) {
		t.Errorf("got kernels %p and %p with %v and %v", before.Kernel, after.Kernel, before.Args, after.Args)
	}
}

func TestAChangedFunctionIsCompiled(t *testing.T) {
	n, kernel := newNotebook(t)
	compiled := func(want string) *ir.Kernel {
		k := mustBind(t, kernel, nil).Kernel
		if !strings.Contains(k.String(), want) {
			t.Errorf("no %s in\n%s", want, k)
		}
		return k
	}
	first := compiled("Sqrt(")
	n.variables["s"] = &settings{apply: math.Floor}
	compiled("Floor(")
	n.variables["s"] = &settings{apply: func(x float64) float64 { return x + 7 }}
	compiled("float64(7)")
	n.variables["s"] = &settings{apply: math.Sqrt}
	if compiled("Sqrt(") != first {
		t.Error("the first kernel was compiled again")
	}
	n.redefined = map[string]*typed.Func{"helper": function(t, "func k(x float64) float64 { return x * 9 }").Func}
	compiled("float64(9)")
}

func TestUnusableCapturesAreExplained(t *testing.T) {
	n, kernel := newNotebook(t)
	mustBind(t, kernel, nil)
	for want, s := range map[string]*settings{
		"s is a nil pointer":                                     nil,
		"s.apply is a nil function":                              {},
		"s.apply holds a function whose source is not available": {apply: math.J0},
	} {
		n.variables["s"] = s
		wantError(t, kernel, want, nil)
	}
	n.variables["s"] = &settings{apply: math.Sqrt}
	for _, text := range []string{"func k(x, y float64) float64 { return x }", "func k(x int) float64 { return 1 }", "func k(x float64) int { return 1 }"} {
		n.redefined = map[string]*typed.Func{"helper": function(t, text).Func}
		wantError(t, kernel, "has been defined again", nil)
	}
}

func TestConcurrentLaunchesShareOneKernel(t *testing.T) {
	kernel := source(t, "func k(t gpu.Thread, out []int) { out[0] = 1 }")
	var kernels [8]*ir.Kernel
	var launches sync.WaitGroup
	for i := range kernels {
		launches.Go(func() {
			if j, err := bind.Job(kernel, []any{nil}, shape); err == nil {
				kernels[i] = j.Kernel
			}
		})
	}
	launches.Wait()
	for _, k := range kernels {
		if k == nil || k != kernels[0] {
			t.Fatalf("got kernels %p and %p", kernels[0], k)
		}
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	const text = "func k(t gpu.Thread) {}"
	busy, idle := source(t, text), source(t, text)
	busyKernel, idleKernel := mustBind(t, busy).Kernel, mustBind(t, idle).Kernel
	for range 300 {
		mustBind(t, source(t, text))
		if mustBind(t, busy).Kernel != busyKernel {
			t.Fatal("a kernel in use was dropped")
		}
	}
	if mustBind(t, idle).Kernel == idleKernel {
		t.Error("an idle kernel was kept")
	}
}

func BenchmarkCompile(b *testing.B) {
	kernel := source(b, "func k(t gpu.Thread, a float32, x, y []float32) { if i := t.Global().X; i < len(y) { y[i] += a * x[i] } }")
	for b.Loop() {
		if _, err := gofront.Kernel(kernel.Program, kernel.Closure, make([]any, 3)); err != nil {
			b.Fatal(err)
		}
	}
}

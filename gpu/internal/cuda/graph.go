package cuda

import (
	"bytes"
	"errors"
	"unsafe"

	"warpbook/internal/run/record"
)

// kernelNode is CUDA_KERNEL_NODE_PARAMS_v1.
type kernelNode struct {
	function     uintptr
	grid, block  [3]uint32
	sharedBytes  uint32
	params, more uintptr
}

// graph is a build's launch between two events, as one piece of work. That reaches
// the card 2 µs sooner than three calls do, and no delay on the host gets into the time.
type graph struct {
	plan, instance, node uintptr
	launch               kernelNode // and the next, as the instance has them
	arguments            []byte
}

func dim3(d record.Dim) [3]uint32 { return [3]uint32{uint32(d.X), uint32(d.Y), uint32(d.Z)} }

// submit starts a launch whose parameters point into arguments.
func (c *Card) submit(g *graph, launch kernelNode, arguments []byte) (err error) {
	if launch != g.launch || !bytes.Equal(g.arguments, arguments) {
		g.launch, g.arguments = launch, append(g.arguments[:0], arguments...)
		if g.instance == 0 {
			err = c.instantiate(g)
		} else {
			err = c.quick(c.graphSetKernel, g.instance, g.node, uintptr(unsafe.Pointer(&g.launch)))
		}
	}
	if err != nil {
		g.launch = kernelNode{}
		return err
	}
	return c.quick(c.graphLaunch, g.instance, c.work)
}

func (c *Card) instantiate(g *graph) error {
	if err := c.call(c.graphCreate, uintptr(unsafe.Pointer(&g.plan)), 0); err != nil {
		return err
	}
	var start, end uintptr
	err := c.call(c.graphAddEvent, uintptr(unsafe.Pointer(&start)), g.plan, 0, 0, c.start)
	if err == nil {
		err = c.call(c.graphAddKernel, uintptr(unsafe.Pointer(&g.node)), g.plan, uintptr(unsafe.Pointer(&start)), 1, uintptr(unsafe.Pointer(&g.launch)))
	}
	if err == nil {
		err = c.call(c.graphAddEvent, uintptr(unsafe.Pointer(&end)), g.plan, uintptr(unsafe.Pointer(&g.node)), 1, c.end)
	}
	if err == nil {
		err = c.call(c.graphInstantiate, uintptr(unsafe.Pointer(&g.instance)), g.plan, 0)
	}
	if err != nil {
		return errors.Join(err, c.call(c.graphDestroy, g.plan))
	}
	return nil
}

// destroy fails only on a card that has stopped, which the next launch reports.
func (c *Card) destroy(g *graph) {
	if g.instance != 0 {
		c.graphDestroyInstance.Call(g.instance)
		c.graphDestroy.Call(g.plan)
	}
	*g = graph{}
}

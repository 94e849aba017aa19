package sim

import (
	"slices"
	"testing"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/run/record"
)

func (h *handmade) volatile(pointer, index ir.Expr) *ir.Pointee {
	p := h.of(i32, pointer, index)
	p.Volatile = true
	return p
}

func (h *handmade) when(cond ir.Expr, then ...ir.Stmt) ir.Stmt {
	return &ir.If{At: h.at(), Cond: cond, Then: then}
}

func (h *handmade) fence(present bool) ir.Stmt {
	if !present {
		return &ir.Block{At: h.at()}
	}
	return &ir.Fence{At: h.at(), Scope: ir.DeviceScope}
}

var signedTid = &ir.Convert{To: ir.I32, X: tid}

func TestVolatileReductionIsRightWithAWarningInsideAWarp(t *testing.T) {
	for _, c := range []struct {
		blocks, half int
		kind         record.Kind
		words        string
	}{
		{3, 32, record.WarpSynchronous, "__syncwarp"}, {3, 64, record.Race, "__sync"}, {4000, 32, record.WarpSynchronous, "a sample of 3 of the 4000 blocks"},
	} {
		half := c.half
		h, out := newHandmade(c.blocks, 2*half), make([]int32, c.blocks)
		s := h.shared("s", 2*half, false)
		var steps []ir.Stmt
		for step := half; step > 0; step /= 2 {
			steps = append(steps, &ir.Assign{At: h.at(), Place: h.volatile(s, tid), Op: ir.Add, Value: h.volatile(s, binary(ir.Add, signedTid, int32Of(step)))})
		}
		h.do(h.set(h.of(i32, s, tid), signedTid), &ir.Barrier{At: h.at()}, h.when(binary(ir.Lt, signedTid, int32Of(half)), steps...),
			h.when(binary(ir.Eq, signedTid, int32Of(0)), h.set(h.of(i32, h.array("out", out, 0, ir.Writes), &ir.Builtin{Name: ir.BlockIdx}), h.of(i32, s, nil))))
		if h.finds(t, c.kind, c.words); half == 32 && !slices.Equal(out, slices.Repeat([]int32{2016}, c.blocks)) {
			t.Errorf("got %v", out)
		}
	}
}

func TestVolatileFlagOrdersDataWithFences(t *testing.T) {
	for _, c := range []struct{ release, acquire, volatileData, clean bool }{
		{true, true, false, true}, {false, true, false, false}, {true, false, false, false},
		{true, false, true, true}, {false, false, true, false},
	} {
		for seed := range 2 {
			h, out := newHandmade(2, 1), make([]int32, 1)
			flag, data := h.array("flag", make([]int32, 1), 0, ir.Reads|ir.Writes), h.array("data", make([]int32, 1), 0, ir.Reads|ir.Writes)
			value := func() ir.Expr { return &ir.Pointee{Pos: h.at().Pos, Of: i32, X: data, Volatile: c.volatileData} }
			h.Seed = seed
			h.do(h.when(binary(ir.Eq, global, int32Of(0)), h.set(value(), int32Of(42)), h.fence(c.release), h.set(h.volatile(flag, nil), int32Of(1))),
				h.when(binary(ir.Eq, global, int32Of(1)), &ir.Loop{At: h.at(), Cond: binary(ir.Eq, h.volatile(flag, nil), int32Of(0))},
					h.fence(c.acquire), h.set(h.of(i32, h.array("out", out, 0, ir.Writes), nil), value())))
			if c.clean {
				h.clean(t)
			} else {
				h.finds(t, record.Race, "data[0]", "__threadfence()", "through flag[0]")
			}
			if out[0] != 42 {
				t.Errorf("%+v: got %d", c, out[0])
			}
		}
	}
}

func TestVolatileIsNotAtomic(t *testing.T) {
	h := newHandmade(4, 1)
	h.do(&ir.Assign{At: h.at(), Place: h.volatile(h.array("sum", make([]int32, 1), 0, ir.Reads|ir.Writes), nil), Op: ir.Add, Value: int32Of(1)})
	h.finds(t, record.Race, "atomicAdd")
}

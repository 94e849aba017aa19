package buffer

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestDefinedFollowsAModelOfBytes(t *testing.T) {
	const size = 404
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var buffers [2]*Buffer
		var model [2][size]bool
		for i := range buffers {
			buffers[i], _ = Alloc(reflect.TypeFor[byte](), size)
		}
		for range 12 {
			to, from, n := random.IntN(2), random.IntN(2), random.IntN(size+1)
			at, source := random.IntN(size-n+1), random.IntN(size-n+1)
			b := buffers[to]
			switch random.IntN(3) {
			case 0:
				b.Define(at, n)
				copy(model[to][at:], slices.Repeat([]bool{true}, n))
			case 1:
				b.CopyDefined(at, buffers[from], source, n)
				copy(model[to][at:], model[from][source:][:n])
			default:
				written := []uint64{random.Uint64(), random.Uint64() >> 27}
				b.DefineUnits(4, written)
				for i := range size {
					model[to][i] = model[to][i] || written[i/256]>>(i/4%64)&1 != 0
				}
			}
			want := slices.Index(model[to][source:][:n], false)
			if got := b.FirstUndefined(source, n); got != want+source && (got != -1 || want != -1) {
				t.Fatalf("the first undefined byte from %d is %d, want %d further", source, got, want)
			}
			if (b.Defined == nil) == slices.Contains(model[to][:], false) && n > 0 {
				t.Fatalf("Defined is %x for %v", b.Defined, model[to])
			}
			for i := 0; b.Defined != nil && i < size/4; i++ {
				if got := b.DefinedUnits(4)[i/64]>>(i%64)&1 != 0; got == slices.Contains(model[to][4*i:][:4], false) {
					t.Fatalf("word %d is defined: %v, but its bytes are %v", i, got, model[to][4*i:][:4])
				}
			}
		}
	}
}

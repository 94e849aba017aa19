// Package random writes race-free GPU kernels from a seed, and a Go program that works
// out what they should compute.
//
// Each thread folds the values of its variables into a hash. The kernels always end,
// and avoid what Go leaves open: the bits of a NaN, floats that their integer type
// cannot hold, and the order of effects within an expression. In some, threads may
// fault, and must then stop just where a goroutine would panic.
package random

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

// Kernel is a func(t gpu.Thread, in, out, totals []uint64, n int). in is [Input], out
// has [Slots] elements for each thread, totals has [Totals], and n is [Kernel.N].
type Kernel struct {
	Name        string
	Grid, Block [3]int
	N           int
	MayFault    bool
	text        string
}

// The sizes of a kernel's arrays.
const (
	Slots    = 3
	Totals   = 8
	inputLen = 1 << 14
)

var (
	//go:embed testdata/common.go.txt
	common string
	//go:embed testdata/device.go.txt
	device string
	//go:embed testdata/reference.go.txt
	reference string
)

var blocks = [][3]int{{1, 1, 1}, {7, 1, 1}, {32, 1, 1}, {33, 1, 1}, {64, 1, 1}, {100, 1, 1}, {256, 1, 1}, {8, 8, 1}, {5, 9, 1}, {32, 3, 1}, {4, 4, 4}, {3, 5, 7}}

// New returns the kernel that has the given seed.
func New(seed int) Kernel { return generate(seed, true) }

// Basic is like [New], without fences, vectors, Half, votes and the rarer intrinsics. Tests
// keep seeds of it that a compiler once got wrong.
func Basic(seed int) Kernel { return generate(seed, false) }

func generate(seed int, intrinsics bool) Kernel {
	g := &generator{intrinsics: intrinsics, Rand: rand.New(rand.NewPCG(uint64(seed), 1)), name: fmt.Sprint("Random", seed)}
	k := Kernel{Name: g.name, Block: blocks[g.IntN(len(blocks))], Grid: [3]int{1 + g.IntN(3), 1 + g.IntN(2), 1}}
	if k.Block[2] > 1 {
		k.Grid[2] = 2
	}
	if g.IntN(8) == 0 {
		k.Grid[0] = 5 + g.IntN(20) // enough for the simulator to run blocks side by side
		k.Grid[1], k.Grid[2] = 1, 1
	}
	k.MayFault = g.IntN(4) == 0
	g.mayFault = k.MayFault
	k.N = g.IntN(k.Threads() + 1)
	g.wholeWarps = k.Block[0]*k.Block[1]*k.Block[2]%32 == 0
	k.text = g.kernel()
	return k
}

// Threads is the number of threads in the launch.
func (k Kernel) Threads() int {
	return k.Grid[0] * k.Grid[1] * k.Grid[2] * k.Block[0] * k.Block[1] * k.Block[2]
}

// Source is the text for gpu.Compile.
func (k Kernel) Source() string { return k.text + common + device }

// Input returns what every kernel reads: small numbers, edge cases and noise.
func Input() []uint64 {
	r := rand.New(rand.NewPCG(0, 2))
	in := make([]uint64, inputLen)
	for i := range in {
		in[i] = [...]uint64{r.Uint64(), r.Uint64(), r.Uint64N(10), -r.Uint64N(4), 1<<(8<<r.IntN(4)-1) - r.Uint64N(2)}[r.IntN(5)]
	}
	return in
}

// Reference returns a main package that runs the kernels as ordinary Go. It reads
// [Input] from its standard input, and writes the out and totals of each kernel in turn,
// all as little-endian words.
func Reference(kernels []Kernel) string {
	var text strings.Builder
	text.WriteString(reference + common)
	for _, k := range kernels {
		text.WriteString(k.text)
	}
	text.WriteString("\nfunc main() {\n")
	fmt.Fprintf(&text, "in := read(%d)\n", inputLen)
	for _, k := range kernels {
		fmt.Fprintf(&text, "launch(%s, %#v, %#v, in, %d, %d, %d, %v)\n", k.Name, k.Grid, k.Block, Slots*k.Threads(), Totals, k.N, k.MayFault)
	}
	return text.String() + "}\n"
}

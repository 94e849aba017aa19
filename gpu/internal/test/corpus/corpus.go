// Package corpus has the kernels that the compiler and both back ends are tested with:
// those of a first course, one for each construct of the language, and random ones.
// It does not import gpu, so the tests of any package under gpu can use it.
package corpus

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/test/corpus/random"
)

//go:embed course/*.go language/*.go
var files embed.FS

// Kernel is the two arguments of gpu.Compile.
type Kernel struct{ Source, Name string }

// IR compiles the kernel without launching it.
func (k Kernel) IR() (*ir.Kernel, error) {
	program, closure, err := gofront.Source(k.Source, k.Name)
	if err != nil {
		return nil, err
	}
	return gofront.Unbound(program, closure)
}

// BarrierLine matches a line that is a barrier of a block or a warp.
var BarrierLine = regexp.MustCompile(`(?m)^\t+t\.Sync(Threads|Warp)\(.*\)$`)

// WithoutEachBarrier returns, by line, k with one of the barriers that it reaches left out.
func (k Kernel) WithoutEachBarrier() (map[int]Kernel, error) {
	whole, err := k.IR()
	if err != nil || !strings.Contains(whole.String(), "barrier") {
		return nil, err
	}
	mutants := map[int]Kernel{}
	for _, at := range BarrierLine.FindAllStringIndex(k.Source, -1) {
		mutant := Kernel{k.Source[:at[0]] + k.Source[at[1]:], k.Name}
		lowered, err := mutant.IR()
		if err != nil {
			return nil, err
		}
		if lowered.String() != whole.String() {
			mutants[1+strings.Count(k.Source[:at[0]], "\n")] = mutant
		}
	}
	return mutants, nil
}

var instances = map[string][]string{
	"TransposeTiled": {"TransposeTiled[[32]float32]", "TransposeTiled[[33]float32]"},
	"Dot":            {"Dot[int64]", "Dot[float32]"},
}

// Course returns the kernels of package course.
func Course() []Kernel {
	var kernels []Kernel
	for _, k := range exported("course") {
		if instances[k.Name] == nil {
			kernels = append(kernels, k)
		}
		for _, name := range instances[k.Name] {
			kernels = append(kernels, Kernel{k.Source, name})
		}
	}
	return kernels
}

// Language returns a kernel for each case of package language, under the case's name
// with Kernel after it. Thread i passes x[i], y[i] and eight elements of r to the case.
func Language() []Kernel {
	const wrapper = `
func %sKernel(t gpu.Thread, x, y, r []int) {
	if i := t.Global().X; i < len(x) {
		%[1]s(x[i], y[i], r[8*i:8*i+8])
	}
}
`
	kernels := exported("language")
	for i, k := range kernels {
		kernels[i] = Kernel{k.Source + fmt.Sprintf(wrapper, k.Name), k.Name + "Kernel"}
	}
	return kernels
}

// Random returns the kernel of package random that has the given seed.
func Random(seed int) Kernel {
	k := random.New(seed)
	return Kernel{k.Source(), k.Name}
}

var exportedFunc = regexp.MustCompile(`(?m)^func ([A-Z]\w*)`)

func exported(dir string) []Kernel {
	var kernels []Kernel
	paths, _ := fs.Glob(files, dir+"/*.go") // the pattern is valid
	for _, path := range paths {
		data, _ := files.ReadFile(path) // and the file is there
		text := strings.ReplaceAll(string(data), "\r\n", "\n")
		for _, match := range exportedFunc.FindAllStringSubmatch(text, -1) {
			kernels = append(kernels, Kernel{text, match[1]})
		}
	}
	return kernels
}

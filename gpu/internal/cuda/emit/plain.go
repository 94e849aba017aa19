package emit

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const plainPreface = `// Unlike Go, C checks no index, and leaves signed overflow undefined. Go's int is
// long long, or int where the indices of this launch fit in 32 bits.
`

// NVRTC has printf built in, and no headers.
const plainInclude = `#ifndef __CUDACC_RTC__
#include <stdio.h>
#endif

`

// Plain returns a job's kernel as CUDA C for people to read, and for nvcc to compile.
// Its shared arrays have the sizes that they have in this launch.
func Plain(j *job.Job) string {
	k := ranges.Prepare(j.Kernel)
	facts := k.Assume(k.Always(j), k.For(j))
	for h := newHabits(); ; h.isNew = false {
		if text := newGenerator(j, facts, nil, h).plainText(); !h.isNew {
			return text
		}
	}
}

func (g *generator) plainText() string {
	name := g.names.global(g.Kernel.Name, "kernel")
	shared, dynamic := g.plainShared()
	if g.funcsUseShared() {
		for _, text := range shared {
			g.line("%s", text)
		}
		g.line("")
		shared = nil
	}
	g.functions()

	var params, args []string
	indirect := indirectParams(g.Kernel)
	for i, p := range g.Kernel.Params {
		declarations := g.parameters(p.Var, indirect[i])
		if g.split(p.Var) && g.onlyIndexed(p) {
			declarations[0] = "const " + declarations[0]
		}
		params = append(params, declarations...)
		args = append(append(args, g.vars[p.Var].name), g.vars[p.Var].parts[length:len(declarations)]...)
	}
	g.line("// %s<<<%s, %s%s>>>(%s);", name, dim3(g.Grid), dim3(g.Block), dynamic, strings.Join(args, ", "))
	g.line("__global__ void %s(%s) {", name, strings.Join(params, ", "))
	g.nested(func() {
		for _, text := range shared {
			g.line("%s", text)
		}
		g.list(g.Kernel.Body)
	})
	g.line("}")

	head := plainPreface + "\n"
	if g.helpers["printf"] {
		head += plainInclude
	}
	return head + g.helperDefinitions() + g.types.String() + g.out.String()
}

func dim3(d record.Dim) string {
	switch {
	case d.Z != 1:
		return fmt.Sprintf("dim3(%d, %d, %d)", d.X, d.Y, d.Z)
	case d.Y != 1:
		return fmt.Sprintf("dim3(%d, %d)", d.X, d.Y)
	}
	return fmt.Sprint(d.X)
}

// plainShared declares the shared arrays. If they are too large to be static, it also
// returns the size that a launch has to ask for.
func (g *generator) plainShared() (lines []string, dynamic string) {
	var memory, align string
	if g.Kernel.SharedAlign != 0 {
		align = fmt.Sprintf("__align__(%d) ", g.Kernel.SharedAlign)
	}
	if g.SharedBytes > device.SharedWithoutOpt {
		memory, dynamic = g.names.global("memory", ""), fmt.Sprint(", ", g.SharedBytes)
		lines = append(lines, "// This much shared memory needs cudaFuncAttributeMaxDynamicSharedMemorySize to be set first.",
			fmt.Sprintf("extern __shared__ __align__(16) unsigned char %s[];", memory))
	}
	for i, s := range g.Kernel.Shared {
		array := sharedArray{length: number(g.Shared[i].Len)}
		if memory == "" {
			array.data.text = g.names.global(s.Name, "shared")
			lines = append(lines, fmt.Sprintf("__shared__ %s%s;", align, g.declarator(s.Elem, fmt.Sprintf("%s[%d]", array.data, max(1, g.Shared[i].Len)))))
		} else {
			array.data = code{text: fmt.Sprintf("(%s)(%s + %d)", g.typeName(ir.PointerTo(s.Elem)), memory, g.Shared[i].Offset), level: prefix}
			if !g.funcsUseShared() {
				name := g.names.global(s.Name, "shared")
				lines = append(lines, fmt.Sprintf("%s = %s;", g.declarator(s.Elem, "*"+name), array.data))
				array.data = code{text: name}
			}
		}
		g.shared[s] = array
	}
	return lines, dynamic
}

func (g *generator) funcsUseShared() (found bool) {
	for _, f := range g.Kernel.Funcs {
		ir.WalkExprs(f.Body, func(e ir.Expr) {
			_, ok := e.(*ir.Shared)
			found = found || ok
		})
	}
	return found
}

// onlyIndexed reports whether a slice can be const with no change to anything else.
func (g *generator) onlyIndexed(p *ir.Param) bool {
	if p.Use.Changes() || !p.Var.Of.Elem.Kind.Scalar() ||
		slices.ContainsFunc(g.Kernel.Funcs, func(f *ir.Func) bool { return slices.Contains(f.Free, p.Var) }) {
		return false
	}
	others := 0 // uses that are not a read of an element or of the length
	ir.WalkExprs(g.Kernel.Body, func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Var:
			others += count(e == p.Var)
		case *ir.Index:
			others -= count(e.X == p.Var)
		case *ir.Len:
			others -= count(e.X == p.Var)
		case *ir.Addr:
			element, ok := e.X.(*ir.Index)
			others += count(ok && element.X == p.Var)
		}
	})
	return others == 0
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

package emit

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
)

var (
	//go:embed runtime/core.cuh
	coreSource string
	//go:embed runtime/print.cuh
	printSource string
	//go:embed runtime/owners.cuh
	ownersSource string
)

// maxParamBytes is the most that a kernel gets by value. The oldest cards take 4096 bytes.
const maxParamBytes = 4000

// Program is CUDA C that runs any job with one kernel, block and FastMath, as long as
// the job's own facts cover those that the program relies on.
type Program struct {
	Source string
	Facts  *ranges.Facts
	Owners bool

	indirect []bool // for each parameter: it is passed by its address on the card
	fixed    int    // how many shared arrays have a place that no launch changes

	sites      []*site
	siteOf     map[origin]*site
	faultWords int
	prints     []*ir.Print
	printWords int // of one record
}

// Build returns the program for a job's kernel and block. With owners it also records
// claims, idle threads and placements, and poisons shared memory.
func Build(j *job.Job, facts *ranges.Facts, owners bool) *Program {
	p := &Program{Facts: facts, Owners: owners, indirect: indirectParams(j.Kernel), siteOf: map[origin]*site{}}
	g := newGenerator(j, facts, p, nil)
	g.helper("Slice")
	g.layOutShared()
	g.functions()
	g.entry()

	var b strings.Builder
	for _, define := range []struct {
		name  string
		value int
	}{
		{"THREADS", j.Block.Count()}, {"SHARED_WORDS", max(1, 2*(len(j.Shared)-p.fixed))},
		{"STOP_COPIES", stopCopies}, {"STOP_STRIDE", stopStride}, {"POISON", int(buffer.Poison)},
		{"MAX_PRINTS", job.MaxPrints}, {"PRINT_WORDS", p.printWords},
	} {
		fmt.Fprintf(&b, "#define WB_%s %d\n", define.name, define.value)
	}
	fmt.Fprintf(&b, "#define WB_OWNERS %t\n\n%s%s", owners, g.helperDefinitions(), coreSource)
	if len(p.prints) > 0 {
		b.WriteString(printSource)
	}
	if owners {
		b.WriteString(ownersSource)
	}
	p.Source = b.String() + "\n" + g.types.String() + g.out.String()
	return p
}

// indirectParams picks the arrays and structs that do not fit among a kernel's parameters.
func indirectParams(k *ir.Kernel) []bool {
	indirect := make([]bool, len(k.Params))
	room := maxParamBytes - 16*len(k.Params) - 8*len(k.Shared)
	for i, p := range k.Params {
		if t := p.Var.Of; t.Kind != ir.Slice && t.Size > 8 {
			if indirect[i] = t.Size > room; !indirect[i] {
				room -= t.Size
			}
		}
	}
	return indirect
}

func (g *generator) layOutShared() {
	p := g.program
	for i, s := range g.Kernel.Shared {
		offset, length := number(g.Shared[i].Offset), number(g.Shared[i].Len)
		if p.fixed == i && ranges.Fixed(s) {
			p.fixed++
		} else {
			word := 2 * (i - p.fixed)
			if i > 0 {
				offset = code{text: fmt.Sprintf("wb_t.shared[%d]", word)}
			}
			if !ranges.Fixed(s) {
				length = code{text: fmt.Sprintf("wb_t.shared[%d]", word+1), kind: ir.I32}
			}
		}
		data := fmt.Sprintf("(%s)(wb::shared + %s)", g.typeName(ir.PointerTo(s.Elem)), offset)
		g.shared[s] = sharedArray{code{text: data, level: prefix}, length}
	}
}

// entry writes the kernel. Its parameters are those that Arguments lists.
func (g *generator) entry() {
	var params, slices, shared []string
	for i, p := range g.Kernel.Params {
		declaration := g.parameters(p.Var, g.program.indirect[i])[0]
		if p.Var.Of.Kind != ir.Slice {
			params = append(params, declaration)
			continue
		}
		params = append(params, g.declarator(p.Var.Of.Elem, fmt.Sprint("*wb_data", i)), fmt.Sprint(scalarNames[g.lengthKind()], " wb_len", i))
		slices = append(slices, fmt.Sprintf("%s = {wb_data%d, wb_len%[2]d, wb_len%[2]d};", declaration, i))
	}
	for i := range 2 * (len(g.Shared) - g.program.fixed) {
		shared = append(shared, fmt.Sprint("wb_shared", i))
		params = append(params, "int "+shared[i])
	}
	g.line(`extern "C" __global__ void %s(%s) {`, KernelSymbol, strings.Join(append(params, "int wb_period", "int wb_watch"), ", "))
	g.nested(func() {
		g.line("wb::thread wb_t = {wb_period, wb_period, 0, false, {%s}};", strings.Join(shared, ", "))
		if !g.facts.Light {
			g.line("if (wb_watch) wb::poll();")
		}
		if g.owners() {
			g.line("wb::start_block(%t);", len(g.Shared) > 0)
		}
		for _, text := range slices {
			g.line("%s", text)
		}
		// NVRTC 13 can give one place in local memory to two of a kernel's own variables
		// that are both in use. It does not do so to those of a function that it inlines.
		g.line("[&]() __attribute__((always_inline)) {")
		g.body(g.Kernel.Body)
		g.line("}();")
	})
	g.line("}")
}

// Indirect reports whether a parameter's value has to be copied to the card.
func (p *Program) Indirect(param int) bool { return p.indirect[param] }

// Arguments holds the arguments of a launch, each at a multiple of 8 bytes. A parameter
// that is narrower than its argument takes the first bytes.
type Arguments struct {
	Data    []byte
	Offsets []int
}

func (a *Arguments) add(value []byte) {
	a.Offsets = append(a.Offsets, len(a.Data))
	a.Data = append(a.Data, value...)
	a.Data = append(a.Data, make([]byte, 8-len(value)%8)...)
}

func (a *Arguments) addWord(word uint64) {
	a.Offsets = append(a.Offsets, len(a.Data))
	a.Data = binary.LittleEndian.AppendUint64(a.Data, word)
}

// Arguments refills a. addresses has an entry for each parameter: where a slice's first
// element, or the value of an indirect one, is on the card.
func (p *Program) Arguments(a *Arguments, j *job.Job, addresses []uint64, pace ranges.Pace) {
	a.Data, a.Offsets = a.Data[:0], a.Offsets[:0]
	for i, param := range j.Kernel.Params {
		switch {
		case param.Var.Of.Kind == ir.Slice:
			a.addWord(addresses[i])
			a.addWord(uint64(j.Args[i].Len))
		case p.indirect[i]:
			a.addWord(addresses[i])
		default:
			a.add(j.Args[i].Value)
		}
	}
	for _, array := range j.Shared[p.fixed:] {
		a.addWord(uint64(array.Offset))
		a.addWord(uint64(array.Len))
	}
	a.addWord(uint64(pace.Period))
	if pace.Watch {
		a.addWord(1)
	} else {
		a.addWord(0)
	}
}

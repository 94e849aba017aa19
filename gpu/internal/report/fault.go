package report

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/plural"
	"warpbook/internal/run/language"
	"warpbook/internal/run/record"
)

// sameEdge reports whether two faults are indexes past the same end of one array, which one change would cure.
func sameEdge(x, y mistake) bool {
	a, b := &x[0].Fault, &y[0].Fault
	if a.Kind == job.OutOfBounds && b.Kind == job.OutOfBounds {
		return a.Address>>ir.RawShift == b.Address>>ir.RawShift && (byteOf(a) < 0) == (byteOf(b) < 0)
	}
	return a.Kind == job.BadIndex && b.Kind == job.BadIndex && a.Text == b.Text && a.Values[1] == b.Values[1] && (a.Values[0] < 0) == (b.Values[0] < 0)
}

var stops = map[job.FaultKind]record.Stop{
	job.BadIndex: record.BadAddress, job.NilPointer: record.BadAddress, job.OutOfBounds: record.BadAddress, job.WildPointer: record.BadAddress,
	job.ReadOnly: record.BadAddress, job.Misaligned: record.Misaligned, job.Assertion: record.Assertion, job.Panicked: record.Trap, job.Unsupported: record.Trap,
}

// maxOtherPlaces is how many more places a finding lists.
const maxOtherPlaces = 3

func (w wording) fault(m mistake) record.Finding {
	cited := m[0].First
	f := record.Finding{Kind: record.Fault, Pos: cited.Pos, Sides: []record.Side{w.side(cited, "stops")}}
	if !f.Pos.Valid() {
		f.Pos = w.Kernel.Pos
	}
	var others []string
	for i := range m {
		if f.Count += m[i].Count; i > 0 && i <= maxOtherPlaces {
			others = append(others, fmt.Sprintf("%s on %s at %s", w.who(m[i].First), badElement(&m[i].Fault), m[i].First.Pos))
		}
	}
	what := w.describeFault(&f, &m[0].Fault)
	f.Stop = stops[m[0].Fault.Kind]
	f.Summary = fmt.Sprintf("%s in %s%s.", what, w.who(cited), more(f.Count, "thread"))
	if others != nil {
		f.Summary += " Among those that stop elsewhere: " + strings.Join(others, "; ") + "."
	}
	return f
}

func badElement(fault *job.Fault) string {
	if fault.Unsigned {
		return fmt.Sprintf("%s[%d]", fault.Text, uint64(fault.Values[0]))
	}
	return fmt.Sprintf("%s[%d]", fault.Text, fault.Values[0])
}

// describeFault sets a finding's kind, element and fix, and returns what went wrong.
func (w wording) describeFault(f *record.Finding, fault *job.Fault) (what string) {
	switch v := fault.Values; fault.Kind {
	case job.BadIndex:
		f.Kind, f.Element = record.OutOfRange, badElement(fault)
		what, f.Fix = fmt.Sprintf("%s is out of range (len %d)", f.Element, v[1]), w.indexFix(fault, f.Count)
	case job.BadBounds:
		f.Kind, f.Element = record.OutOfRange, fmt.Sprintf("%s[%d:%d]", fault.Text, v[0], v[1])
		if v[2] != v[3] {
			f.Element = fmt.Sprintf("%s[%d:%d:%d]", fault.Text, v[0], v[1], v[2])
		}
		what = fmt.Sprintf("the slice bounds %s are out of range (capacity %d)", f.Element, v[3])
		f.Fix = fmt.Sprintf("Guard the threads that are past the end, or clamp the bounds with min(…, %s).", w.bound(fault.Text))
	case job.DivideByZero:
		what = "integer divide by zero"
		f.Fix = "Test the divisor first. A card gives no error for a division by zero, only a wrong number."
	case job.NegativeShift:
		what, f.Fix = fmt.Sprintf("negative shift amount %d", v[0]), "Make sure that the amount is at least 0, or shift the other way."
	case job.NilPointer:
		what, f.Fix = w.say.NullPointer+" dereference", w.say.SetPointer
		if w.Kernel.Language == language.C && fault.Text != "" {
			what += " (" + fault.Text + " is null)"
		}
	case job.OutOfBounds:
		what = w.outOfBounds(f, fault)
	case job.Misaligned:
		what = w.misaligned(f, fault)
	case job.WildPointer:
		what = w.wildPointer(f, fault)
	case job.ReadOnly:
		what = badElement(fault) + " is __constant__ memory, which a kernel cannot write, but is written"
		f.Fix = "Set it from the host with cudaMemcpyToSymbol, or declare it __device__ instead."
	case job.Assertion:
		what = "assert(" + fault.Text + ") fails"
		f.Fix = "On a card a failed assertion ends the launch, and every later CUDA call returns cudaErrorAssert."
	case job.UnsetVariable:
		f.Kind, f.Element = record.Uninitialized, fault.Text
		what = fault.Text + " is uninitialized: it is read before anything is assigned to it,"
		f.Fix = fmt.Sprintf("A local variable does not start at zero. Give %s a value where it is declared.", fault.Text)
	case job.Unsupported:
		what = strings.TrimSuffix(fault.Text, ".") + ": reached"
		f.Fix = "This is a limit of the simulator, which cannot tell whether the kernel is right."
	case job.BadWidth:
		what, f.Fix = fmt.Sprintf("a shuffle with width %d", v[0]), "The width must be 1, 2, 4, 8, 16 or 32."
	case job.Panicked:
		what = "panic: " + strings.TrimSpace(fault.Text) + ","
	}
	return what
}

func (w wording) indexFix(fault *job.Fault, stopped int) string {
	name, index, length := fault.Text, fault.Values[0], fault.Values[1]
	array, _, _ := strings.Cut(name, "[")
	threads := w.Grid.Count() * w.Block.Count()
	shared := slices.ContainsFunc(w.Kernel.Shared, func(s *ir.Shared) bool { return s.Name == array })
	planar := w.Grid.Y > 1 || w.Block.Y > 1
	switch {
	case index < 0 && fault.Unsigned:
		return "An unsigned index wrapped round below zero. Test before you subtract, or use an int."
	case index < 0:
		return "The index is negative. A thread at the edge has no neighbour on that side: test the index before using it."
	case length == 0:
		return name + " is empty. " + w.say.GiveLength
	case shared && w.Thread(fault.Thread).Block > 0 && index == int64(fault.Thread):
		return fmt.Sprintf("Each block has its own %s. Index it by the thread's place in its block (%s), not in the grid.", array, w.say.ThreadIdx)
	case shared:
		return fmt.Sprintf("Make %s large enough for a block of %s threads, with any halo, or guard the index.", array, w.Block.Size())
	case int64(threads) > length && planar:
		return fmt.Sprintf("The launch has %d threads for %s, so some are past an edge. Guard every axis: %s", threads, plural.Count(int(length), "element"),
			fmt.Sprintf(w.say.Guard, "x < width && y < height"))
	case int64(threads) > length+1 && index == length && index == int64(fault.Thread) && stopped == 1:
		return fmt.Sprintf("The guard lets one thread too many through: the last index is %d. Test i < %s, not i <= %[2]s.", length-1, w.bound(name))
	case int64(threads) > length && index == int64(fault.Thread):
		return fmt.Sprintf("The launch has %d threads for %s. Guard the extra threads: %s", threads, plural.Count(int(length), "element"),
			fmt.Sprintf(w.say.Guard, "i < "+w.bound(name)))
	case planar && slices.ContainsFunc(w.Kernel.Params, func(p *ir.Param) bool { return p.Var.Name == name }):
		return fmt.Sprintf("Check how the index is computed: the element in row y and column x is %s[y*width + x], "+
			"and both x and y must be inside the edges, a neighbour's too.", name)
	case index == length:
		return fmt.Sprintf("The index is one past the end. A thread at the edge has no neighbour on that side, and a loop must stop before %s: "+
			"guard the index with %s.", w.length(name), fmt.Sprintf(w.say.Condition, "… < "+w.bound(name)))
	}
	return fmt.Sprintf("Check how the index is computed, and guard it: it must be at least 0 and below %s.", w.length(name))
}

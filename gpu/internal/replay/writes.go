package replay

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/record"
)

// watched is an element whose writes by one thread are explained.
type watched struct {
	record.Write
	element place
	last    place // what the thread last wrote of it, if that is sure
	pos     *source.Pos
}

// Writes implements [record.Values].
func (l *Launch) Writes(view *record.Array, wanted []record.Write) (writes []record.Write) {
	m, err := l.machine(context.Background()) // the limit below keeps it short
	if err != nil {
		return nil
	}
	m.limit, m.watched = m.limit/8, map[record.Thread][]*watched{}
	for _, w := range wanted {
		if p, _, err := m.element(view, w.Element); err == nil {
			m.watched[w.Thread] = append(m.watched[w.Thread], &watched{Write: w, element: p})
		}
	}
	done := map[record.Thread]bool{}
	for _, w := range wanted {
		first := w.Thread
		if m.cooperative {
			first.Thread = 0
		}
		if !done[first] {
			if _, err := m.runAround(first, nobody); err != nil {
				return writes
			}
		}
		done[first] = true
		for _, seen := range m.watched[w.Thread] {
			if f := seen.last.how; seen.Element == w.Element && f != nil {
				result := seen.last.name()
				if start := (place{in: seen.last.in, offset: seen.last.offset, of: seen.element.of}); seen.last.of.Size > start.of.Size {
					result = fmt.Sprintf("the %d bytes from %s", seen.last.of.Size, start.name())
				}
				w.Pos, w.Working = *seen.pos, f.working(result)
				if a := seen.last.array(); a != nil && a.single && f.varies == 0 { // a variable, which only the IR indexes
					w.Working = []string{result}
				}
				if f.layout == "%s[%s]" && f.operands[1].bits == uint64(w.Element) {
					w.Row, w.Plane = f.operands[1].strides()
				}
				writes = append(writes, w)
				break
			}
		}
	}
	return writes
}

// wrote is told of an explained thread's stores.
func (t *thread) wrote(p place) {
	if p.how != nil && (t.strayed || p.how.varies&onOrdering != 0) {
		p.how = nil
	}
	for _, w := range t.watched[t.id] {
		if e := w.element; p.in == e.in && p.offset < e.offset+e.of.Size && e.offset < p.offset+p.of.Size {
			w.last, w.pos = p, t.pos
		}
	}
}

// strides returns the lengths of a row and of a plane, if an index has the form y×w + x, or
// (z×h + y)×w + x, or z×h×w + y×w + x. The sizes must be constants or parameters, and the rest must differ
// among the threads of a block.
func (f *formula) strides() (row, plane int) {
	terms := map[int]*formula{}
	if !f.resolved().addTerms(terms) || terms[1] == nil || terms[1].varies&onThread == 0 {
		return 0, 0
	}
	widest := slices.Max(slices.Collect(maps.Keys(terms)))
	maps.DeleteFunc(terms, func(stride int, f *formula) bool { return stride < widest && f.varies&onThread == 0 }) // where a block's tile starts
	strides := slices.Sorted(maps.Keys(terms))
	if len(strides) < 2 || len(strides) > 3 || strides[0] != 1 || terms[1].bits >= uint64(strides[1]) {
		return 0, 0
	}
	row, rows := strides[1], terms[strides[1]]
	switch {
	case rows.varies&onThread == 0:
		return 0, 0
	case len(strides) == 3 && terms[strides[2]].varies&onAxisZ != 0 && strides[2]%row == 0:
		return row, strides[2]
	case len(strides) == 3:
		return 0, 0
	case rows.varies&onAxisZ != 0:
		height, _ := rows.strides()
		return row, row * height
	}
	return row, 0
}

// addTerms notes what each stride of a sum multiplies, and reports whether no two have the same.
func (f *formula) addTerms(terms map[int]*formula) bool {
	if f.varies == 0 {
		return true
	} else if f.op == ir.Add {
		return f.operands[0].addTerms(terms) && f.operands[1].addTerms(terms)
	}
	stride := 1
	for product := f.resolved(); product.op == ir.Mul; product = f.resolved() {
		size := slices.IndexFunc(product.operands, func(f *formula) bool { return f.varies == 0 })
		if size < 0 {
			break
		}
		stride, f = stride*int(product.operands[size].bits), product.operands[1-size]
	}
	_, taken := terms[stride]
	terms[stride] = f
	return !taken
}

// resolved returns what a variable was set to.
func (f *formula) resolved() *formula {
	for f.definition != nil {
		f = f.definition
	}
	return f
}

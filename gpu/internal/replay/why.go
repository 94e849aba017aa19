package replay

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/record"
)

const (
	maxCauses  = 24
	maxOrigins = 3
)

// Why implements [record.Values].
func (l *Launch) Why(ctx context.Context, view *record.Array, index int) (*record.Derivation, error) {
	m, err := l.machine(ctx)
	if err != nil {
		return nil, err
	}
	p, after, err := m.element(view, index)
	if err != nil {
		return nil, err
	}
	m.deep = true
	d := &record.Derivation{Element: p.name()}
	switch {
	case !p.in.use.Changes():
		after = p.in.data
	case m.ordered || p.in.use.Atomics() != 0 || view.Memory.Owners == nil:
		_, err = m.runAll(nobody)
	default:
		err = m.runWriters(view.Parts(index))
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be followed back: %w", d.Element, err)
	}
	d.Value = p.textIn(after)
	switch again := p.textIn(p.in.data); {
	case m.ordered && m.leftTheSame():
		d.Caveat = sameResults
	case m.racy && p.in.use.Changes():
		return nil, fmt.Errorf("%s is %s, but the launch has a race or misuses a barrier or a mask, or was too large to check. Its values %s", d.Element, d.Value, otherOrder)
	case again == d.Value && m.ordered:
		d.Caveat = "Values in this launch can depend on the order of its threads. These are from an order that leaves the same in this element, but not in all others."
	case again == d.Value && m.hasAtomics():
		d.Caveat = "Atomics may happen in any order. What their elements hold on the way is shown for one order."
	case again == d.Value:
	case p.of.Kind.Float() && near(floatOf(p.of.Kind, p.bitsIn(after)), floatOf(p.of.Kind, p.bitsIn(p.in.data))):
		d.Caveat = fmt.Sprintf("Run again, it comes to %s, and the values here are from that run. Rounding depends on the order of atomics, and on a card's math functions.", again)
	case m.ordered:
		return nil, fmt.Errorf("%s is %s, but that %s", d.Element, d.Value, otherOrder)
	default:
		return nil, fmt.Errorf("%s is %s, but running the launch again gives %s, so it cannot be followed back", d.Element, d.Value, again)
	}
	m.derive(d, flatten(p.load()))
	return d, nil
}

// runWriters runs the threads that wrote the parts of an element.
func (m *machine) runWriters(parts []record.Part) error {
	done := map[record.Thread]bool{}
	for _, part := range parts {
		t := m.job.Thread(part.Claim.Number())
		if m.cooperative {
			t.Thread = 0
		}
		if !done[t] {
			if _, err := m.runAround(t, nobody); err != nil {
				return err
			}
		}
		done[t] = true
	}
	return nil
}

func (m *machine) hasAtomics() bool {
	for _, mem := range m.memories {
		if mem.use.Atomics() != 0 {
			return true
		}
	}
	return false
}

func near(x, y float64) bool { return math.Abs(x-y) <= 1e-3*math.Abs(x) }

func flatten(v value) *node {
	for _, part := range v.parts {
		v.from = join(v.from, flatten(part))
	}
	return v.from
}

// element finds an element of a view, and returns what the launch left in its allocation.
func (m *machine) element(view *record.Array, index int) (p place, after []byte, err error) {
	arrays := m.record.Arrays
	for i, param := range m.job.Kernel.Params {
		if param.Var.Of.Kind != ir.Slice {
			continue
		}
		a, allocation := arrays[0], m.job.Args[i].Memory
		arrays = arrays[1:]
		at := view.Offset + index*view.ElemSize
		if a.Memory == view.Memory && a.ElemSize == view.ElemSize && at >= a.Offset && at < a.Offset+a.Len*a.ElemSize {
			return place{in: m.globals[allocation], offset: at, of: param.Var.Of.Elem}, m.after[allocation], nil
		}
	}
	return p, nil, fmt.Errorf("element %d is not one of those that the kernel had", index)
}

// behind returns the nodes that root depends on, each before those that it depends on.
func behind(root *node, indexes bool) (order []*node) {
	type visit struct {
		*node
		done bool
	}
	seen := map[*node]bool{}
	for stack := []visit{{node: root}}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if v.done {
			order = append(order, v.node)
		} else if v.node != nil && !seen[v.node] && (v.ofInput || !indexes) {
			seen[v.node], stack = true, append(stack, visit{v.node, true})
			if indexes || !v.steers {
				stack = append(stack, visit{node: v.b})
			}
			stack = append(stack, visit{node: v.a})
		}
	}
	slices.Reverse(order)
	return order
}

func (f *fact) event(n *node) record.Event {
	e := record.Event{Pos: *f.pos, Thread: f.thread.id, Result: f.operation, Operands: operands(f.thread, n.a, n.b)}
	if f.operation == "" {
		e.Result = f.String()
	}
	return e
}

func (m *machine) derive(d *record.Derivation, root *node) {
	fed, steered := map[*array]map[int]int{}, map[*array]map[int]int{}
	count := func(into map[*array]map[int]int, f *fact, paths int) {
		if f == nil || f.thread != nil || f.in.space != global || f.array() == nil {
			return
		}
		a := f.array()
		if into[a] == nil {
			into[a] = map[int]int{}
		}
		for i := (f.offset - a.offset) / a.elem.Size; i <= (f.offset+f.of.Size-1-a.offset)/a.elem.Size && i < a.len; i++ {
			into[a][i] = min(max(into[a][i], paths), record.ManyPaths)
		}
	}
	order, paths, writes := behind(root, false), map[*node]int{root: 1}, 0
	for _, n := range order {
		if paths[n.a] = min(paths[n.a]+paths[n], record.ManyPaths); !n.steers {
			paths[n.b] = min(paths[n.b]+paths[n], record.ManyPaths)
		}
		if count(fed, n.fact, paths[n]); n.fact != nil && n.fact.thread != nil && n.fact.operation == "" {
			writes++
		}
	}
	if writes == 0 {
		return
	}
	d.Events, d.Origins = causes(root), origins(order)
	d.More = writes - len(d.Events)
	for _, n := range behind(m.paths, true) {
		count(steered, n.fact, 1)
	}
	for _, g := range m.globals {
		for i := range g.arrays {
			a := &g.arrays[i]
			maps.DeleteFunc(steered[a], func(i, _ int) bool { return fed[a][i] > 0 })
			if len(fed[a])+len(steered[a]) > 0 {
				d.Inputs = append(d.Inputs, record.Input{Name: a.name, Len: a.len, Fed: fed[a], Steered: slices.Sorted(maps.Keys(steered[a]))})
			}
		}
	}
}

// causes lists the writes behind a value, breadth first.
func causes(root *node) (events []record.Event) {
	var queue []*node
	seen := map[*node]bool{}
	add := func(n *node) {
		if n.fact.thread != nil && !seen[n] {
			seen[n], queue = true, append(queue, n)
		}
	}
	for nearest(false, add, root); len(queue) > 0 && len(events) < maxCauses; queue = queue[1:] {
		events = append(events, queue[0].fact.event(queue[0]))
		nearest(false, add, queue[0].a)
	}
	return events
}

// origins lists where a NaN, an infinity or an uninitialized value came in, the furthest back first.
func origins(order []*node) (events []record.Event) {
	for _, n := range slices.Backward(order) {
		switch f := n.fact; {
		case f == nil || len(events) == maxOrigins:
		case f.operation != "":
			events = append(events, f.event(n))
		case f.thread != nil:
		case f.in.space == shared || f.in.space == global && f.of.Size >= 4 && uint32(f.bits) == buffer.Poison:
			events = append(events, record.Event{Result: f.name() + " was read before anything had written it"})
		case oddness(ir.Const{Kind: f.of.Kind, Bits: f.bits}) > 0:
			events = append(events, record.Event{Result: f.String() + " before the launch"})
		}
	}
	return events
}

package picture

import (
	"fmt"
	"slices"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

const claimFlags = record.Contested | record.Atomic | record.Parted

// stretch is neighbouring elements that have something in common.
type stretch struct {
	interval
	first, last record.Claim
	ordinal     int  // among the array's stretches
	notable     bool // an edge, an early gap or clash, or asked about
}

// step is how the owner's number changes from one element to the next, where it is even.
func (s stretch) step() int { return (s.last.Number() - s.first.Number()) / max(1, s.len()-1) }

// digest is an array cut into stretches, of which only a few are kept.
type digest struct {
	kept        []stretch
	total       int
	lastWritten int
	flags       record.Claim // of all elements together
}

// digester keeps every stretch if there are at most `whole`, and else the notable ones.
type digester struct {
	digest
	whole, edge   int
	asked         []int // sorted; those not reached yet
	gaps, clashes int
	recent        []stretch // a ring of the last `edge`
	lastGap       stretch
}

func (d *digester) add(s stretch) {
	s.ordinal = d.total
	d.total++
	s.notable = s.ordinal < d.edge
	for len(d.asked) > 0 && d.asked[0] < s.hi {
		s.notable, d.asked = true, d.asked[1:]
	}
	switch {
	case !s.first.Written():
		d.gaps++
		s.notable, d.lastGap = s.notable || d.gaps <= d.edge, s
	case s.first&record.Contested != 0:
		d.clashes++
		s.notable = s.notable || d.clashes == 1
	}
	if s.first.Written() {
		d.lastWritten, d.flags = s.hi-1, d.flags|s.first&claimFlags
	}
	if s.notable || s.ordinal < d.whole {
		d.kept = append(d.kept, s)
	}
	d.recent[s.ordinal%d.edge] = s
}

func (d *digester) finish() digest {
	if d.total <= d.whole {
		return d.digest
	}
	d.kept = append(slices.DeleteFunc(d.kept, func(s stretch) bool { return !s.notable }), d.recent...)
	if d.gaps > 0 {
		d.kept = append(d.kept, d.lastGap)
	}
	slices.SortFunc(d.kept, func(a, b stretch) int { return a.lo - b.lo })
	d.kept = slices.CompactFunc(d.kept, func(a, b stretch) bool { return a.lo == b.lo })
	return d.digest
}

// cutRule says what the elements of a stretch have in common, besides their flags.
type cutRule struct{ oneBlock, evenSteps bool }

// cut reads the array once, in constant memory.
func (o *ownership) cut(rule cutRule, whole, edge int, asked []int) digest {
	d := digester{whole: whole, edge: edge, asked: slices.Sorted(slices.Values(asked)), recent: make([]stretch, edge)}
	var (
		s     stretch
		step  record.Claim
		block interval // the thread numbers of the stretch's block
	)
	for i, c := range o.array.Claims(0, o.array.Len) {
		if s.len() == 1 {
			step = c - s.last
		}
		if i > 0 && c.Written() == s.last.Written() && (c^s.last)&claimFlags == 0 &&
			(!rule.evenSteps || c-s.last == step) && (!rule.oneBlock || !c.Written() || block.has(c.Number())) {
			s.hi, s.last = i+1, c
			continue
		}
		if i > 0 {
			d.add(s)
		}
		s = stretch{interval: interval{i, i + 1}, first: c, last: c}
		if rule.oneBlock {
			block.lo = c.Number() - c.Number()%o.Block.Count()
			block.hi = block.lo + o.Block.Count()
		}
	}
	d.add(s)
	return d.finish()
}

// ranges cuts the array where the pattern of its owners changes, and between blocks
// too if they are few enough to list.
func (o *ownership) ranges() digest {
	return o.cut(cutRule{evenSteps: true, oneBlock: o.Grid.Count() <= 16}, 24, 4, o.asked)
}

func (o *ownership) rangeTable(ranges digest) page.Table {
	table := page.Table{Columns: []page.Column{
		{Name: "elements", Number: true}, {Name: "first owner"}, {Name: "last owner"}, {Name: "pattern"},
	}}
	var previous stretch
	for _, s := range ranges.kept {
		if s.lo > previous.hi {
			table.Add("", interval{previous.hi, s.lo}.String(), plural.Count(s.ordinal-previous.ordinal-1, "range")+" left out")
		}
		previous = s
		switch {
		case !s.first.Written():
			table.Add(page.Orange, s.String(), plural.Count(s.len(), "unwritten element"))
		case s.len() == 1:
			table.Add("", s.String(), writers(o.Shape, o.array, s.lo, 4))
		default:
			table.Add("", s.String(), o.FullName(o.Thread(s.first.Number())), o.FullName(o.Thread(s.last.Number())), s.pattern())
		}
	}
	return table
}

func (s stretch) pattern() string {
	var text string
	switch step := s.step(); step {
	case 0:
		text = "one thread"
	case 1:
		text = "a thread each, in order"
	case -1:
		text = "a thread each, in reverse"
	default:
		text = fmt.Sprintf("thread numbers step by %d", step)
	}
	switch {
	case s.first&record.Contested != 0:
		text += "; contested"
	case s.first&record.Atomic != 0:
		text += "; atomic, highest thread named"
	case s.first&record.Parted != 0:
		text = "several threads each, of which the highest is named"
	}
	return text
}

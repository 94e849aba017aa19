package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

// MaxCompared is the most launches that Compare lists.
const MaxCompared = 100

// Element is one element of an array, under each of the compared launches.
type Element struct {
	Index  int
	Arrays []*record.Array // by launch; nil where it has no owners
}

// figure is one measure of one launch. The zero value was not measured.
type figure struct {
	text      string
	value     float64
	low, high float64 // the spread of repeated timings
}

func whole(n int) figure { return figure{text: strconv.Itoa(n), value: float64(n)} }

// measure is a column of figures, by launch.
type measure struct {
	name    string
	figures []figure
}

// Compare sets launches side by side in a table and a plot, with the owner of an
// element under each if one is given.
func Compare(launches []*record.Launch, element *Element) output.Content {
	var leftOut page.Note
	if len(launches) > MaxCompared {
		leftOut = page.Note(fmt.Sprintf("Left out: the last %d of %d launches.", len(launches)-MaxCompared, len(launches)))
		launches = launches[:MaxCompared]
	}
	unwritten := unwrittenOutputs(launches)
	measures, notes := measuresOf(launches, unwritten), remarks(launches, unwritten)
	heading := page.Title{Text: "Comparing " + strconv.Itoa(len(launches)) + " launches"}
	if len(launches) == 1 {
		heading.Text = "Comparing 1 launch"
	}
	if !differ(launches, kernelOf) && !differ(launches, deviceOf) {
		heading.Context = launches[0].Kernel + " on " + deviceOf(launches[0])
	}
	order, estimated := ranking(launches, notes)
	return page.Render(heading, compareTable(launches, measures, notes, element),
		fastest(launches, notes, order, estimated), rankTable(launches, order), plot(launches, measures, notes), compareNotes(launches), leftOut)
}

func kernelOf(l *record.Launch) string { return clip(l.Kernel, 24) }

func labelOf(l *record.Launch) string { return clip(l.Label, 40) }

// sizeAmong writes "32×1" for a size of 32 if any of the launches has a second axis.
func sizeAmong(launches []*record.Launch, size record.Dim) string {
	if size.Y == 1 && size.Z == 1 && slices.ContainsFunc(launches, func(l *record.Launch) bool { return !l.Refused && !isLine(l.Shape) }) {
		return size.Size() + "×1"
	}
	return size.Size()
}

func differ(launches []*record.Launch, name func(*record.Launch) string) bool {
	return slices.ContainsFunc(launches, func(l *record.Launch) bool { return name(l) != name(launches[0]) })
}

// unwrittenOutputs counts, for each launch, the unwritten elements of the arrays that
// its kernel stores to.
func unwrittenOutputs(launches []*record.Launch) []figure {
	figures := make([]figure, len(launches))
	for i, l := range launches {
		for _, a := range l.Arrays {
			if a.Output && a.Memory.Owners != nil {
				figures[i] = whole(int(figures[i].value) + a.Coverage().Unwritten)
			}
		}
	}
	return figures
}

func measuresOf(launches []*record.Launch, unwritten []figure) []measure {
	var measures []measure
	add := func(name string, of func(i int, l *record.Launch) figure) {
		m := measure{name, make([]figure, len(launches))}
		for i, l := range launches {
			if !l.Refused {
				m.figures[i] = of(i, l)
			}
		}
		measures = append(measures, m)
	}
	counted := func(known bool, n int) figure {
		if !known {
			return figure{}
		}
		return whole(n)
	}
	add("threads", func(_ int, l *record.Launch) figure { return whole(l.Threads) })
	add("idle", func(_ int, l *record.Launch) figure { return counted(idleKnown(l), l.Idle) })
	add("unwritten", func(i int, _ *record.Launch) figure { return unwritten[i] })
	add("occupancy", func(_ int, l *record.Launch) figure {
		return figure{text: percent(l.Occupancy.Ratio), value: l.Occupancy.Ratio}
	})
	add("waves", func(_ int, l *record.Launch) figure { return figure{text: significant(waves(l)), value: waves(l)} })
	add("sectors", func(_ int, l *record.Launch) figure {
		global, _ := totals(l.Counters)
		return counted(l.Checked, global.Cost)
	})
	add("conflicts", func(_ int, l *record.Launch) figure {
		_, shared := totals(l.Counters)
		return counted(l.Checked, shared.Cost-shared.Ideal)
	})
	if slices.ContainsFunc(launches, func(l *record.Launch) bool { return timeOf(l).text != "" }) {
		add("time", func(_ int, l *record.Launch) figure { return timeOf(l) })
	}
	if slices.ContainsFunc(launches, func(l *record.Launch) bool { return estimateOf(l).text != "" }) {
		add("estimate", func(_ int, l *record.Launch) figure { return estimateOf(l) })
	}
	return measures
}

// significant writes two decimals, or more if those would hide a small figure.
func significant(v float64) string {
	if v < 0.01 {
		return decimal(v, 4)
	}
	return decimal(v, 2)
}

// timeOf is a launch's median time on a card.
func timeOf(l *record.Launch) figure {
	times := l.Timings
	if len(times) == 0 && l.Elapsed > 0 {
		times = []time.Duration{l.Elapsed}
	}
	if !l.OnCard || len(times) == 0 {
		return figure{}
	}
	n := len(times)
	median := (times[(n-1)/2] + times[n/2]) / 2
	return figure{duration(median), float64(median), float64(times[0]), float64(times[n-1])}
}

func spreadOf(l *record.Launch) string {
	switch {
	case !l.OnCard:
		return "–"
	case len(l.Timings) < 2:
		return "one run"
	}
	low, high := duration(l.Timings[0]), duration(l.Timings[len(l.Timings)-1])
	if number, unit, _ := strings.Cut(low, " "); strings.HasSuffix(high, " "+unit) {
		low = number
	}
	return low + "–" + high
}

func hasError(l *record.Launch) bool {
	return len(l.Findings) > 0 && l.Findings[0].Kind.Level() == record.Error
}

// reference picks the launch whose output the others are held to: of the sound ones
// that leave the least unwritten, the first with the commonest output. It is -1 outside a sweep.
func reference(launches []*record.Launch, unwritten []figure) int {
	votes := map[uint64]float64{}
	for _, l := range launches {
		votes[l.Digest]++
	}
	best, bestRank := -1, []float64(nil)
	for i, l := range launches {
		rank := []float64{0, unwritten[i].value, -votes[l.Digest]}
		if hasError(l) {
			rank[0] = 1
		}
		if !l.Refused && l.Digest != 0 && (best < 0 || slices.Compare(rank, bestRank) < 0) {
			best, bestRank = i, rank
		}
	}
	return best
}

// remarks says what is wrong with each launch, if anything.
func remarks(launches []*record.Launch, unwritten []figure) []string {
	ref := reference(launches, unwritten)
	all := make([]string, len(launches))
	for i, l := range launches {
		var clauses []string
		if ref >= 0 && !l.Refused && l.Digest != 0 && l.Digest != launches[ref].Digest {
			clauses = append(clauses, fmt.Sprintf("≠ output differs from #%d", ref))
		}
		for _, f := range l.Findings {
			clause := f.Kind.Level().String() + ": " + f.Kind.String()
			if l.Refused {
				clause = clip(f.Summary, 300)
			}
			if f.Kind.Level() > record.Hint && !slices.Contains(clauses, clause) {
				clauses = append(clauses, clause)
			}
		}
		all[i] = strings.Join(clauses, "; ")
	}
	return all
}

func compareTable(launches []*record.Launch, measures []measure, remarks []string, element *Element) page.Table {
	table := page.Table{Rows: make([]page.Row, len(launches))}
	// A refused launch has only the columns that name it; its remark takes the rest of the row.
	add := func(column page.Column, names bool, cell func(i int, l *record.Launch) string) {
		table.Columns = append(table.Columns, column)
		for i, l := range launches {
			if names || !l.Refused {
				table.Rows[i].Cells = append(table.Rows[i].Cells, cell(i, l))
			}
		}
	}
	add(page.Column{Name: "#", Number: true}, true, func(i int, _ *record.Launch) string { return strconv.Itoa(i) })
	if slices.ContainsFunc(launches, func(l *record.Launch) bool { return l.Label != "" }) {
		add(page.Column{Name: "label"}, true, func(_ int, l *record.Launch) string { return cmp.Or(labelOf(l), kernelOf(l)) })
	} else if differ(launches, kernelOf) {
		add(page.Column{Name: "kernel"}, true, func(_ int, l *record.Launch) string { return kernelOf(l) })
	}
	if differ(launches, deviceOf) {
		add(page.Column{Name: "device"}, true, func(_ int, l *record.Launch) string { return deviceOf(l) })
	}
	add(page.Column{Name: "grid", Number: true}, true, func(_ int, l *record.Launch) string { return sizeAmong(launches, l.Grid) })
	add(page.Column{Name: "block", Number: true}, true, func(_ int, l *record.Launch) string { return sizeAmong(launches, l.Block) })
	for _, m := range measures {
		if m.name == "estimate" { // it is in the ranking
			continue
		}
		add(page.Column{Name: m.name, Number: true}, false, func(i int, _ *record.Launch) string { return m.figures[i].orDash() })
		if m.name == "time" {
			add(page.Column{Name: "spread", Number: true}, false, func(_ int, l *record.Launch) string { return spreadOf(l) })
		}
	}
	if element != nil {
		add(page.Column{Name: "owner of " + element.name()}, false, element.owner)
	}
	noted := false
	for i, l := range launches {
		if remarks[i] != "" {
			table.Rows[i].Color, noted = page.Red, noted || !l.Refused
		}
		if l.Refused {
			table.Rows[i].Cells = append(table.Rows[i].Cells, remarks[i])
		}
	}
	if noted {
		add(page.Column{Name: "note"}, false, func(i int, _ *record.Launch) string { return remarks[i] })
	}
	return table
}

func (f figure) orDash() string {
	if f.text == "" {
		return "–"
	}
	return f.text
}

func (e *Element) name() string {
	for _, a := range e.Arrays {
		if a != nil {
			return fmt.Sprintf("%s[%d]", clip(a.Name, 24), e.Index)
		}
	}
	return fmt.Sprint("element ", e.Index)
}

func (e *Element) owner(i int, l *record.Launch) string {
	if e.Arrays[i] == nil {
		return "not recorded"
	}
	return writers(l.Shape, e.Arrays[i], e.Index, 4)
}

const columnMeanings = "Idle threads did no work, and unwritten counts the output's elements that no thread wrote. Occupancy is the share of " +
	"an SM's warps that can be resident, and waves how often the grid fills the device. Sectors are the 32-byte pieces of global memory " +
	"asked for, and conflicts the extra turns in shared memory. Registers and local bytes are a thread's."

func compareNotes(launches []*record.Launch) page.Note {
	notes := []string{columnMeanings}
	note := func(text string, applies func(*record.Launch) bool) {
		if slices.ContainsFunc(launches, func(l *record.Launch) bool { return !l.Refused && applies(l) }) {
			notes = append(notes, text)
		}
	}
	note("Time is the median on the card after a warm-up, and spread the fastest and slowest repeat.",
		func(l *record.Launch) bool { return l.OnCard && len(l.Timings) > 1 })
	note("Only a card can time a launch.", func(l *record.Launch) bool { return !l.OnCard })
	note("An estimate comes from a model, and display.Time explains it.", func(l *record.Launch) bool { return l.Profile != nil })
	note(unconfirmed, func(l *record.Launch) bool { return l.Profile != nil && !isConfirmed(l) })
	note("Registers and local memory are assumed, and so are the occupancy and waves that follow.", func(l *record.Launch) bool { return l.RegistersAssumed })
	note("A dash is a figure that an unchecked launch does not have.", func(l *record.Launch) bool { return !l.Checked })
	note("Outputs are compared only between the runs of a gpu.Sweep.", func(l *record.Launch) bool { return l.Digest == 0 && len(launches) > 1 })
	return page.Note(strings.Join(notes, " "))
}

package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/run/estimate"
	"warpbook/internal/run/record"
)

// tooClose is the ratio under which the model cannot tell two launches apart.
const tooClose = 1.05

func estimateOf(l *record.Launch) figure {
	e := estimate.Of(l)
	if e == nil {
		return figure{}
	}
	return figure{text: duration(e.Time), value: float64(e.Time)}
}

func boundOf(l *record.Launch) string {
	if e := estimate.Of(l); e != nil {
		return e.BoundBy
	}
	return "–"
}

// ranking puts the sound launches in order of time. It never mixes measured
// times with estimates: it goes by the card if that timed all that have either.
func ranking(launches []*record.Launch, remarks []string) (order []int, estimated bool) {
	// Different kernels may well differ in their output, if only in how they round.
	varied := differ(launches, kernelOf)
	sound := func(i int) bool {
		return remarks[i] == "" || varied && !slices.ContainsFunc(launches[i].Findings, func(f record.Finding) bool { return f.Kind.Level() > record.Hint })
	}
	times, by := make([]float64, len(launches)), timeOf
	for i, l := range launches {
		if sound(i) && timeOf(l).value == 0 && l.Profile != nil {
			by, estimated = estimateOf, true
		}
	}
	for i, l := range launches {
		if times[i] = by(l).value; times[i] > 0 && sound(i) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	return order, estimated
}

// rankTable lists the launches that ran, fastest first.
func rankTable(launches []*record.Launch, order []int) page.Part {
	ranked := len(order)
	for i, l := range launches {
		if !l.Refused && !slices.Contains(order[:ranked], i) {
			order = append(order, i)
		}
	}
	if len(order) == 0 {
		return nil
	}
	number := func(name string) page.Column { return page.Column{Name: name, Number: true} }
	table := page.Table{Columns: []page.Column{number("rank"), {Name: "launch"}, number("registers"), number("local bytes"), number("estimate"), {Name: "bound by"}}}
	timed := slices.ContainsFunc(launches, func(l *record.Launch) bool { return timeOf(l).text != "" })
	if timed {
		table.Columns = slices.Insert(table.Columns, 4, number("time"))
	}
	for place, i := range order {
		l, rank := launches[i], "–"
		if place < ranked {
			rank = strconv.Itoa(place + 1)
		}
		cells := []string{rank, fmt.Sprintf("#%d: %s", i, tellApart(launches, l)), strconv.Itoa(l.Registers), strconv.Itoa(l.LocalBytes), estimateOf(l).orDash(), boundOf(l)}
		if timed {
			cells = slices.Insert(cells, 4, timeOf(l).orDash())
		}
		table.Add("", cells...)
	}
	return table
}

// fastest names the quickest launch, and says why it beats the next that is clearly slower.
func fastest(launches []*record.Launch, remarks []string, order []int, estimated bool) page.Part {
	if len(order) < 2 {
		return nil
	}
	heading, by := "Fastest", timeOf
	if estimated {
		heading, by = "Fastest by estimate", estimateOf
	}
	best := launches[order[0]]
	ratio := func(i int) float64 { return by(launches[i]).value / by(best).value }
	parts := page.Group{page.Heading{Text: heading, Remark: fmt.Sprintf("#%d, %s, at %s; the slowest takes %s× as long",
		order[0], tellApart(launches, best), by(best).text, decimal(ratio(order[len(order)-1]), 1))}}
	if remarks[order[0]] != "" {
		parts = append(parts, page.Text("Its output differs from another's, so check that it is right."))
	}
	next := slices.IndexFunc(order, func(i int) bool { return ratio(i) >= tooClose })
	switch {
	case next < 0:
		return append(parts, page.Text("They are all within 5% of each other, which is too close to call."))
	case next == 2:
		parts = append(parts, page.Text(fmt.Sprintf("#%d is within 5%% of it, which is too close to call.", order[1])))
	case next > 2:
		parts = append(parts, page.Text(fmt.Sprintf("The next %d are within 5%% of it, which is too close to call.", next-1)))
	}
	return append(parts, whyFaster(estimate.Of(best), estimate.Of(launches[order[next]]), order[0], order[next]))
}

// whyFaster names the limit in which the loser is furthest behind. It says nothing where the model disagrees with a card.
func whyFaster(winner, loser *estimate.Estimate, won, lost int) page.Text {
	if winner == nil || loser == nil || winner.Time >= loser.Time {
		return ""
	}
	var name string
	var ours, theirs time.Duration
	for _, limit := range loser.Limits {
		// A limit that is far below the longest has no say in the time.
		if own := winner.Spent(limit.Name); limit.Time-own > theirs-ours && 3*limit.Time > loser.Time-loser.Spent(estimate.Overhead) {
			name, ours, theirs = limit.Name, own, limit.Time
		}
	}
	if name == "" {
		return ""
	}
	few := ""
	if loser.BoundBy == estimate.FewBlocks {
		few = fmt.Sprintf(" #%d has too few blocks to fill the device.", lost)
	}
	return page.Text(fmt.Sprintf("#%d beats #%d because it spends less on %s: an estimated %s against %s.%s", won, lost, name, duration(ours), duration(theirs), few))
}

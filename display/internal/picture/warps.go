package picture

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// maxOpenGroups is how many timelines are drawn before the rest are folded away.
const maxOpenGroups = 5

// warpGroup is the warps of a block that all did the same.
type warpGroup struct {
	*record.Warp
	numbers []int
}

// Warps draws one block cut into warps, and what their lanes did at each source line.
// The block must be in the grid, unless the launch was refused.
func Warps(l *record.Launch, block int) output.Content {
	if l.Refused {
		return refused(l, "What did each lane do?")
	}
	var warps []*record.Warp
	if l.Timelines != nil {
		warps = l.Timelines.Block(block)
	}
	groups := groupWarps(warps)
	parts := page.Group{
		title(l, "What did each lane of block "+blockName(l.Shape, block)+" do?"), faultNote(l),
		warpFacts(l, warps), drawBlock(l.Block, warps),
	}
	if warps == nil {
		return page.Render(parts, page.Note(whyNoTimeline(l)))
	}
	sheet, room := newLaneSheet(groups), shareRoom(groups)
	var folded page.Group
	for i, g := range groups {
		timeline := page.Group{page.Heading{Text: numbered("warp", g.numbers), Remark: sheet.story(g)}, sheet.draw(g, room[i])}
		if i < maxOpenGroups {
			parts = append(parts, timeline)
		} else {
			folded = append(folded, timeline)
		}
	}
	parts = append(parts, sheet.legend())
	if len(folded) > 0 {
		parts = append(parts, page.Details{Summary: "The other warps", Parts: folded})
	}
	return page.Render(parts, branchTable(l))
}

func whyNoTimeline(l *record.Launch) string {
	text := "What the lanes did was not recorded for this block. "
	if !l.Checked || l.Timelines == nil || len(l.Timelines.Spans) == 0 {
		return text + l.WhyUnchecked
	}
	first := l.Timelines.Spans[0].First
	return text + "A launch whose blocks all differ keeps only some of them; try block " + blockName(l.Shape, first) + ", or a smaller grid."
}

func groupWarps(warps []*record.Warp) []warpGroup {
	var groups []warpGroup
	for number, w := range warps {
		i := slices.IndexFunc(groups, func(g warpGroup) bool {
			return g.Lanes == w.Lanes && g.Idle == w.Idle && g.Cut == w.Cut && slices.Equal(g.Steps, w.Steps) && slices.Equal(g.Splits, w.Splits)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, warpGroup{Warp: w})
		}
		groups[i].numbers = append(groups[i].numbers, number)
	}
	return groups
}

func warpFacts(l *record.Launch, warps []*record.Warp) page.Facts {
	threads := l.Block.Count()
	facts := page.Facts{countFact(threads, "thread"), countFact(device.Warps(threads), "warp")}
	if rest := threads % device.WarpSize; rest != 0 {
		facts = append(facts, page.Fact{Value: fmt.Sprint(device.WarpSize - rest), Label: "lanes unused in the last, partial warp"})
	}
	if warps == nil {
		return facts
	}
	divergent := 0
	for _, w := range warps {
		if len(w.Splits) > 0 {
			divergent++
		}
	}
	return append(facts, countFact(divergent, "divergent warp"), countFact(len(idleIn(warps)), "idle thread"))
}

// story sums a timeline up in a line.
func (s *laneSheet) story(g warpGroup) string {
	lanes := bits.OnesCount32(g.Lanes)
	var clauses []string
	if lanes < device.WarpSize {
		clauses = append(clauses, "is a partial warp of "+plural.Count(lanes, "lane"))
	}
	switch {
	case len(g.Splits) > 0:
		clauses = append(clauses, s.splitsInWords(g.Warp))
	case slices.ContainsFunc(g.Steps, func(s record.Step) bool { return s.Active != g.Lanes }): // at a fault, or inside && or ||
		clauses = append(clauses, "has no divergent branch")
	case len(g.Steps) > 0:
		clauses = append(clauses, "keeps all lanes together")
	}
	if skipped := s.skipped(g.Warp); skipped != "" {
		clauses = append(clauses, "skips "+skipped)
	}
	if idle := bits.OnesCount32(g.Idle & g.Lanes); idle > 0 {
		clauses = append(clauses, "has "+plural.Count(idle, "idle lane"))
	}
	if len(g.numbers) > 1 && len(clauses) > 0 {
		return "each " + strings.Join(clauses, "; ")
	}
	return strings.Join(clauses, "; ")
}

// splitsInWords says where the lanes first parted and where each side went, and then names the other places.
func (s *laneSheet) splitsInWords(w *record.Warp) string {
	const mostPlaces = 48
	first := w.Splits[0]
	text := fmt.Sprintf("splits at line %s: %d of %d lanes %s", s.place(first.Line), bits.OnesCount32(first.First), bits.OnesCount32(first.Tested), s.sides(w.Steps, first))
	var places []string
	for _, split := range w.Splits {
		if place := s.place(split.Line); split.Line != first.Line && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) > mostPlaces {
		places = append(places[:mostPlaces], "…")
	}
	if len(places) > 0 {
		text += "; also splits at " + plural.Noun(len(places), "line") + " " + strings.Join(places, ", ")
	}
	return text
}

// sides says where the lanes of a split went, as far as the steps show.
func (s *laneSheet) sides(steps []record.Step, split record.Split) string {
	for i := 1; i < len(steps); i++ {
		if steps[i-1].Line != split.Line || steps[i-1].Active != split.Tested || steps[i].Active != split.First {
			continue
		}
		text := "at line " + s.place(steps[i].Line)
		other := slices.IndexFunc(steps[i:], func(step record.Step) bool { return step.Active&^split.First != 0 })
		if other >= 0 && steps[i+other].Active == split.Tested&^split.First {
			text += fmt.Sprintf(", then %d at line %s", bits.OnesCount32(steps[i+other].Active), s.place(steps[i+other].Line))
		}
		return text
	}
	return "go one way"
}

// skipped names the lines of work that other warps of the block ran and this one did not.
func (s *laneSheet) skipped(w *record.Warp) string {
	ran := map[source.Pos]bool{}
	for _, step := range w.Steps {
		if step.Kind == record.Repeated || w.Cut {
			return "" // what was not recorded may have run them
		}
		ran[step.Line] = true
	}
	var places []string
	for _, line := range s.lines {
		if !ran[line] && !slices.Contains([]string{"return", "break", "continue"}, strings.TrimSpace(line.Text)) {
			places = append(places, s.place(line))
		}
	}
	if len(places) == 0 {
		return ""
	}
	return clip(plural.Noun(len(places), "line")+" "+strings.Join(places, ", "), 60)
}

// branchTable counts divergence over the whole launch, by condition.
func branchTable(l *record.Launch) page.Part {
	const most = 16
	table := page.Table{Columns: []page.Column{
		{Name: "line"}, {Name: "source", Code: true}, {Name: "times a warp met it", Number: true}, {Name: "divergent", Number: true},
	}}
	more := 0
	for _, b := range l.Branches {
		switch {
		case b.Divergent == 0:
		case len(table.Rows) == most:
			more++
		default:
			table.Add("", lineName(b.Pos), clip(strings.TrimSpace(b.Pos.Text), maxQuoted), fmt.Sprint(b.Count), fmt.Sprint(b.Divergent))
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	if more > 0 {
		table.Add("", plural.Count(more, "more condition")+" left out")
	}
	summary := fmt.Sprintf("In the whole launch, %d of %d branches diverged", l.Counters.DivergentBranches, l.Counters.Branches)
	return page.Details{Summary: summary, Parts: page.Group{table}}
}

func lanesOf(mask uint32) []int {
	var lanes []int
	for ; mask != 0; mask &= mask - 1 {
		lanes = append(lanes, bits.TrailingZeros32(mask))
	}
	return lanes
}

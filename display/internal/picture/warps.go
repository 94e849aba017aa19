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
			return g.Lanes == w.Lanes && g.Idle == w.Idle && g.Cut == w.Cut && slices.Equal(g.Steps, w.Steps)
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
		if firstSplit(w) >= 0 {
			divergent++
		}
	}
	return append(facts, countFact(divergent, "divergent warp"), countFact(len(idleIn(warps)), "idle thread"))
}

// firstSplit returns the first step that only some of the warp's lanes took, or -1.
func firstSplit(w *record.Warp) int {
	return slices.IndexFunc(w.Steps, func(s record.Step) bool { return s.Active != w.Lanes })
}

// story sums a timeline up in a line.
func (s *laneSheet) story(g warpGroup) string {
	lanes := bits.OnesCount32(g.Lanes)
	var clauses []string
	if lanes < device.WarpSize {
		clauses = append(clauses, "is a partial warp of "+plural.Count(lanes, "lane"))
	}
	if split := firstSplit(g.Warp); split > 0 {
		clauses = append(clauses, s.splitInWords(g.Warp, split))
	} else if split < 0 && len(g.Steps) > 0 {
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

// splitInWords says where the lanes parted, and where each side went if both had work.
func (s *laneSheet) splitInWords(w *record.Warp, split int) string {
	first := w.Steps[split]
	text := fmt.Sprintf("splits at line %s: %d of %d lanes at line %s",
		s.place(w.Steps[split-1].Line), bits.OnesCount32(first.Active), bits.OnesCount32(w.Lanes), s.place(first.Line))
	for _, step := range w.Steps[split:] {
		if step.Active&^first.Active == 0 {
			continue
		}
		if step.Active&first.Active == 0 {
			text += fmt.Sprintf(", then %d at line %s", bits.OnesCount32(step.Active), s.place(step.Line))
		}
		break
	}
	return text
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
			table.Add("", lineName(b.Pos), clip(strings.TrimSpace(b.Pos.Text), 70), fmt.Sprint(b.Count), fmt.Sprint(b.Divergent))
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

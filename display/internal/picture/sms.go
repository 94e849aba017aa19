package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// schedule is the blocks of a launch on the SMs. An SM's blocks are cut, in the order
// that they started, into waves of as many as it holds at once.
type schedule struct {
	sms, perSM, blocks int
	recorded           [][]int // each SM's blocks; nil in the model, which deals them out in turn
	ids                []int   // the card's own number for each SM, where recorded
}

func scheduleOf(l *record.Launch) schedule {
	s := schedule{sms: l.Device.SMs, perSM: max(1, l.Occupancy.BlocksPerSM), blocks: l.Grid.Count()}
	if len(l.Placements) == 0 {
		return s
	}
	// A card's SM numbers may have gaps, so they can exceed its count of SMs.
	bySM := map[int][]int{}
	for block, p := range l.Placements {
		if bySM[p.SM] == nil {
			s.ids = append(s.ids, p.SM)
		}
		bySM[p.SM] = append(bySM[p.SM], block)
	}
	for id := 0; len(s.ids) < s.sms; id++ {
		if bySM[id] == nil {
			s.ids = append(s.ids, id)
		}
	}
	slices.Sort(s.ids)
	s.sms = len(s.ids)
	for _, id := range s.ids {
		slices.SortStableFunc(bySM[id], func(a, b int) int { return cmp.Compare(l.Placements[a].Start, l.Placements[b].Start) })
		s.recorded = append(s.recorded, bySM[id])
	}
	return s
}

func (s schedule) id(sm int) int {
	if s.ids == nil {
		return sm
	}
	return s.ids[sm]
}

// load is how many blocks an SM runs in all.
func (s schedule) load(sm int) int {
	if s.recorded != nil {
		return len(s.recorded[sm])
	}
	return ceilDiv(s.blocks-sm, s.sms)
}

// resident returns an SM's blocks in one wave.
func (s schedule) resident(sm, wave int) []int {
	var blocks []int
	for k := wave * s.perSM; k < min((wave+1)*s.perSM, s.load(sm)); k++ {
		if s.recorded != nil {
			blocks = append(blocks, s.recorded[sm][k])
		} else {
			blocks = append(blocks, k*s.sms+sm)
		}
	}
	return blocks
}

// size counts the blocks of a wave and the SMs that they are on.
func (s schedule) size(wave int) (blocks, sms int) {
	for sm := range s.sms {
		if n := len(s.resident(sm, wave)); n > 0 {
			blocks, sms = blocks+n, sms+1
		}
	}
	return blocks, sms
}

// fullWaves is how many waves the grid has enough blocks to fill.
func (s schedule) fullWaves() int { return s.blocks / (s.sms * s.perSM) }

// tail counts the blocks that come after the full waves.
func (s schedule) tail() int {
	tail := 0
	for sm := range s.sms {
		tail += max(0, s.load(sm)-s.fullWaves()*s.perSM)
	}
	return tail
}

// loads returns the fewest and the most blocks that an SM runs.
func (s schedule) loads() (fewest, most int) {
	fewest = s.load(0)
	for sm := range s.sms {
		fewest, most = min(fewest, s.load(sm)), max(most, s.load(sm))
	}
	return fewest, most
}

// waves is how many times over a grid fills the device, as Nsight Compute reports it.
func waves(l *record.Launch) float64 {
	return float64(l.Grid.Count()) / float64(max(1, l.Device.SMs*l.Occupancy.BlocksPerSM))
}

// SMs draws where the blocks went, wave by wave, and one SM opened up.
func SMs(l *record.Launch) output.Content {
	const question = "Where did the blocks go?"
	if l.Refused {
		return refused(l, question)
	}
	s := scheduleOf(l)
	perWave := l.Device.SMs * s.perSM
	facts := page.Facts{
		countFact(s.blocks, "block"), countFact(l.Device.SMs, "SM"),
		{Value: strconv.Itoa(s.perSM), Label: plural.Noun(s.perSM, "block") + " per SM at once"}, countFact(ceilDiv(s.blocks, perWave), "wave"),
	}
	if tail := s.tail(); tail > 0 {
		facts = append(facts, page.Fact{Value: strconv.Itoa(tail), Label: plural.Noun(tail, "block") + " in the tail"})
	}
	fill := fmt.Sprintf("A full wave is %d × %d = %d blocks, so the grid is %s waves. Blocks per SM are limited by %s, at %s.",
		l.Device.SMs, s.perSM, perWave, decimal(waves(l), 3), l.Occupancy.LimitedBy, registersOf(l))
	return page.Render(title(l, question), faultNote(l), facts, placementSource(l, s), s.draw(l), page.Text(fill), openSM(l, s))
}

func placementSource(l *record.Launch, s schedule) page.Part {
	const dealt = "blocks are dealt to the SMs in turn and all take equally long. A card promises no order."
	switch {
	case s.recorded != nil:
		fewest, most := s.loads()
		return page.Heading{Text: "Recorded on the card", Remark: fmt.Sprintf(
			"each SM ran %v blocks, drawn in the order that they started. An SM does not wait for the others between waves.", interval{fewest, most + 1})}
	case l.OnCard:
		return page.Heading{Text: "A model", Remark: "the card's placement was not recorded for this launch. Here " + dealt}
	}
	return page.Heading{Text: "A model", Remark: dealt}
}

// draw gives each wave a band with a column for each SM. Of many waves it keeps the
// first and the last ones.
func (s schedule) draw(l *record.Launch) page.Part {
	const left = 112.0
	_, most := s.loads()
	total := ceilDiv(most, s.perSM)
	skip := interval{1, total - 2}
	if total <= 4 {
		skip = interval{}
	}
	slot := box(left, 26, (fullWidth-left-8)/float64(s.sms), min(20, 64/float64(s.perSM)))
	c := &svg.Canvas{W: fullWidth}
	c.Text(at(left-8, 14), "SM", rowName)
	for sm := 0; sm < s.sms; sm += ceilDiv(s.sms, 40) {
		c.Text(at(left+slot.W*(float64(sm)+0.5), 14), strconv.Itoa(s.id(sm)), svg.Font{Size: 9, Faint: true, Anchor: svg.Middle})
	}
	var text []string
	for wave := 0; wave < total; wave++ {
		if skip.has(wave) {
			remark := interval{skip.lo + 1, skip.hi + 1}.named("wave") + " left out"
			c.Text(at((left+fullWidth)/2, slot.Y+4), "⋯ "+remark+" ⋯", svg.Font{Faint: true, Anchor: svg.Middle})
			text, slot.Y, wave = append(text, "  "+remark), slot.Y+20, skip.hi
		}
		text = append(text, "  "+s.drawWave(c, l, wave, slot))
		slot.Y += max(34, slot.H*float64(s.perSM)) + 10
	}
	c.Text(at(left, slot.Y+4), "Each box is one block; hatched places stay empty.", caption)
	c.H = slot.Y + 18
	alt := fmt.Sprintf("%s on %s, in %s", plural.Count(s.blocks, "block"), plural.Count(s.sms, "SM"), plural.Count(total, "wave"))
	return page.Group{page.Diagram{Canvas: c, Alt: alt}, page.Written(strings.Join(text, "\n"))}
}

// drawWave draws one band from its first slot, and returns the same in words.
func (s schedule) drawWave(c *svg.Canvas, l *record.Launch, wave int, slot svg.Box) string {
	blocks, busy := s.size(wave)
	name, color := fmt.Sprint("wave ", wave+1), page.Sky
	band := box(slot.X, slot.Y, slot.W*float64(s.sms), slot.H*float64(s.perSM))
	if wave >= s.fullWaves() {
		name, color = name+" (tail)", page.Orange
	}
	c.Text(at(slot.X-8, slot.Y+8), name, svg.Font{Bold: true, Anchor: svg.End})
	c.Text(at(slot.X-8, slot.Y+24), plural.Count(blocks, "block"), rowName)
	var filled, empty []svg.Box
	var rules [][]svg.Point
	for sm := range s.sms {
		x, height := slot.X+slot.W*float64(sm)+0.5, slot.H*float64(len(s.resident(sm, wave)))
		if height > 0 {
			filled = append(filled, box(x, slot.Y, slot.W-1, height))
		}
		if height < band.H {
			empty = append(empty, box(x, slot.Y+height, slot.W-1, band.H-height))
		}
	}
	for k := 1; k < s.perSM; k++ {
		y := slot.Y + slot.H*float64(k)
		rules = append(rules, []svg.Point{at(band.X, y), at(band.X+band.W, y)})
	}
	c.Rects(filled, svg.Paint{Fill: string(color)})
	c.Hatch(empty...)
	c.Lines(svg.Paint{Stroke: "#fff", Width: min(1, slot.H/4), Opacity: 0.8}, rules...)
	s.labelBlocks(c, l, wave, slot)
	return fmt.Sprintf("%s: %s on %d of %d SMs, %s full; SM %d has %s", name, plural.Count(blocks, "block"), busy, s.sms,
		percent(float64(blocks)/float64(s.sms*s.perSM)), s.id(0), blockList(l, s.resident(0, wave)))
}

// labelBlocks numbers the blocks of a wave where they fit, and lists an SM's on hover.
func (s schedule) labelBlocks(c *svg.Canvas, l *record.Launch, wave int, slot svg.Box) {
	font := on(page.Sky, 8)
	numbers := slot.H >= 10 && font.Width(tight(l.Grid, s.blocks-1)) <= slot.W
	for sm := range s.sms {
		blocks, x := s.resident(sm, wave), slot.X+slot.W*float64(sm)
		if len(blocks) == 0 {
			continue
		}
		c.Hotspot(box(x, slot.Y, slot.W, slot.H*float64(len(blocks))), clip(fmt.Sprintf("SM %d: %s", s.id(sm), blockList(l, blocks)), 120))
		for k, block := range blocks {
			if numbers {
				c.Label(box(x, slot.Y+slot.H*float64(k), slot.W, slot.H), font, tight(l.Grid, block))
			}
		}
	}
}

func blockList(l *record.Launch, blocks []int) string {
	if len(blocks) == 0 {
		return "no block"
	}
	names := make([]string, len(blocks))
	for i, block := range blocks {
		names[i] = blockName(l.Shape, block)
	}
	return plural.Noun(len(blocks), "block") + " " + strings.Join(names, ", ")
}

// openSM draws the first wave of the SM that has block 0. No card tells where its warps
// sit, so they are dealt to the sub-partitions in turn.
func openSM(l *record.Launch, s schedule) page.Part {
	const panel, chip = 204.0, 24.0
	sm := max(0, slices.IndexFunc(s.recorded, func(blocks []int) bool { return slices.Contains(blocks, 0) }))
	blocks, perBlock := s.resident(sm, 0), device.Warps(l.Block.Count())
	slots := l.Device.ThreadsPerSM / device.WarpSize
	rows := ceilDiv(slots/device.SubPartitions, 2)
	c := &svg.Canvas{W: fullWidth, H: 60 + chip*float64(rows)}
	var text []string
	for part := range device.SubPartitions {
		frame := box(8+(panel+9)*float64(part), 4, panel, c.H-8)
		c.Rect(frame, outline)
		c.Label(box(frame.X, 10, panel, 16), svg.Font{Bold: true}, fmt.Sprint("sub-partition ", part))
		c.Label(box(frame.X, 26, panel, 16), svg.Font{Size: 10, Faint: true}, fmt.Sprintf("one scheduler, %d registers", device.RegistersPerSM/device.SubPartitions))
		var held []string
		for k := range slots / device.SubPartitions {
			b := box(frame.X+5+98*float64(k%2), 48+chip*float64(k/2), 96, chip-2)
			n := k*device.SubPartitions + part
			if n >= len(blocks)*perBlock {
				c.Rect(b, hatched)
				continue
			}
			block, warp, color := blocks[n/perBlock], n%perBlock, page.Cycle(n/perBlock)
			held = append(held, fmt.Sprintf("block %s warp %d", blockName(l.Shape, block), warp))
			c.Rect(b, solid(color))
			c.Label(b, on(color, 10), held[k], fmt.Sprintf("b%s w%d", tight(l.Grid, block), warp), fmt.Sprint("warp ", warp))
		}
		text = append(text, fmt.Sprintf("  sub-partition %d: %s", part, cmp.Or(strings.Join(held, ", "), "empty")))
	}
	remark := fmt.Sprintf("%s in %d places on four sub-partitions, from %s", plural.Count(len(blocks)*perBlock, "resident warp"), slots, plural.Count(len(blocks), "block"))
	return page.Group{
		page.Heading{Text: fmt.Sprintf("Inside SM %d in the first wave, as a model", s.id(sm)), Remark: remark},
		page.Diagram{Canvas: c, Alt: "A model of one SM: " + remark}, page.Written(strings.Join(text, "\n")),
	}
}

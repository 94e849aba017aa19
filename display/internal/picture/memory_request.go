package picture

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const (
	requestLeft = 62.0
	lanePitch   = 24.5
	targetTop   = 86.0 // of the sectors or banks
	wordBytes   = 4
	// Of an element wider than this, only the start is drawn; one request moves no more.
	maxLaneBytes = 16
)

func laneBox(lane int) svg.Box { return box(requestLeft+lanePitch*float64(lane), 8, lanePitch-2, 22) }

// drawLanes draws the lanes of a request, each with a curve to where it lands.
func drawLanes(c *svg.Canvas, r record.Request, target func(lane int) (svg.Point, page.Color, string)) {
	c.Text(at(requestLeft-8, 19), "lane", rowName)
	for lane := range device.WarpSize {
		b := laneBox(lane)
		if r.Active>>lane&1 == 0 {
			c.Rect(b, svg.Paint{Stroke: "#888", Dashed: true, Radius: 3})
			c.Label(b, caption, strconv.Itoa(lane))
			continue
		}
		to, color, place := target(lane)
		c.Item(fmt.Sprintf("lane %d: byte %d, %s", lane, r.Offsets[lane], place), func() {
			c.Curve(b.Bottom(), to, svg.Paint{Stroke: string(color), Width: 1.6})
			c.Rect(b, solid(color))
			c.Label(b, on(color, 11), strconv.Itoa(lane))
			c.OnClick(func() { c.Curve(b.Bottom(), to, svg.Paint{Stroke: svg.Ink, Width: 3}) })
		})
	}
}

// touched returns, for each piece of memory of the given size, the lanes that touch it.
func touched(r record.Request, size int) map[int][]int {
	lanes := map[int][]int{}
	for _, lane := range lanesOf(r.Active) {
		for piece := r.Offsets[lane] / size; piece*size < r.Offsets[lane]+min(r.Width, maxLaneBytes); piece++ {
			lanes[piece] = append(lanes[piece], lane)
		}
	}
	return lanes
}

// Yellow is left out, as thin lines in it vanish on white.
var sectorColors = [...]page.Color{page.Sky, page.Orange, page.Green, page.Pink}

// drawSectors draws each sector that a request moves, with the bytes that it wanted filled in.
func drawSectors(r record.Request) page.Part {
	lanes := touched(r, device.SectorBytes)
	sectors := slices.Sorted(maps.Keys(lanes))
	boxes := layOutSectors(sectors)
	c := &svg.Canvas{W: fullWidth, H: targetTop + 62}
	c.Text(at(requestLeft-8, targetTop+12), "sector", rowName)
	var frames []svg.Box
	var text []string
	labelEnd := 0.0
	for i, sector := range sectors {
		b, label := boxes[i], strconv.Itoa(sector)
		frames = append(frames, b)
		if centre, half := b.X+b.W/2, tick.Width(label)/2; centre-half >= labelEnd {
			c.Text(at(centre, b.Y+b.H+10), label, tick)
			labelEnd = centre + half + 3
		}
		if gap := b.X - boxes[max(0, i-1)].X - b.W; i > 0 && gap > 12 {
			c.Text(at(b.X-gap/2, b.Y+b.H/2), "⋯", tick)
		}
		text = append(text, fmt.Sprintf("%s → sector %d", numbered("lane", lanes[sector]), sector))
	}
	if bytesUsed(r) < r.Cost*device.SectorBytes {
		c.Hatch(frames...)
	}
	drawLanes(c, r, func(lane int) (svg.Point, page.Color, string) {
		sector := r.Offsets[lane] / device.SectorBytes
		i, _ := slices.BinarySearch(sectors, sector)
		perByte, color := boxes[i].W/device.SectorBytes, sectorColors[i%len(sectorColors)]
		used := box(boxes[i].X+perByte*float64(r.Offsets[lane]%device.SectorBytes), targetTop, perByte*float64(min(r.Width, maxLaneBytes)), 24)
		c.Rect(used, svg.Paint{Fill: string(color)})
		return used.Top(), color, fmt.Sprint("sector ", sector)
	})
	c.Rects(frames, svg.Paint{Stroke: svg.Ink})
	summary := fmt.Sprintf("%d of the %d bytes moved are used", bytesUsed(r), r.Cost*device.SectorBytes)
	if bytesUsed(r) < r.Cost*device.SectorBytes {
		c.Text(at(requestLeft, c.H-12), summary+"; the hatched bytes are moved for nothing", caption)
	} else {
		c.Text(at(requestLeft, c.H-12), summary, caption)
	}
	return page.Group{
		page.Diagram{Canvas: c, Alt: fmt.Sprintf("The lanes of a warp, mapped to %s: %s", plural.Count(r.Cost, "sector"), summary)},
		page.Written("  " + strings.Join(text, "; ") + "\n  " + summary),
	}
}

// layOutSectors sets neighbours side by side, and leaves a gap where memory is skipped.
func layOutSectors(sectors []int) []svg.Box {
	const width = lanePitch*device.WarpSize - 2
	gaps := 0
	for i := 1; i < len(sectors); i++ {
		if sectors[i] > sectors[i-1]+1 {
			gaps++
		}
	}
	gap := min(20, width/6/float64(max(1, gaps)))
	each := min(8*lanePitch, (width-gap*float64(gaps))/float64(len(sectors)))
	boxes := make([]svg.Box, len(sectors))
	x := requestLeft
	for i, sector := range sectors {
		if i > 0 && sector > sectors[i-1]+1 {
			x += gap
		}
		boxes[i] = box(x, targetTop, each, 24)
		x += each
	}
	return boxes
}

func bytesUsed(r record.Request) int {
	distinct := map[int]bool{}
	for _, lane := range lanesOf(r.Active) {
		distinct[r.Offsets[lane]] = true
	}
	return len(distinct) * r.Width
}

// drawBanks stacks under each bank the different words that a request wants of it.
func drawBanks(r record.Request) page.Part {
	const mostDrawn = 8 // words in a stack
	lanes := touched(r, wordBytes)
	var stacks [device.Banks][]int
	deepest := 0
	for _, word := range slices.Sorted(maps.Keys(lanes)) {
		bank := word % device.Banks
		stacks[bank] = append(stacks[bank], word)
		deepest = max(deepest, len(stacks[bank]))
	}
	colorOf := func(word int) page.Color { // red if it has to wait for an extra wavefront
		if r.Cost > r.Ideal && slices.Index(stacks[word%device.Banks], word) >= r.Ideal {
			return page.Red
		}
		return page.Sky
	}
	c := &svg.Canvas{W: fullWidth, H: targetTop + 46 + 17*float64(min(deepest, mostDrawn))}
	drawLanes(c, r, func(lane int) (svg.Point, page.Color, string) {
		word := r.Offsets[lane] / wordBytes
		return at(laneBox(word%device.Banks).Top().X, targetTop), colorOf(word), fmt.Sprint("bank ", word%device.Banks)
	})
	c.Text(at(requestLeft-8, targetTop+10), "bank", rowName)
	c.Text(at(requestLeft-8, targetTop+30), "words", rowName)
	var text []string
	var frames []svg.Box
	for bank, stack := range stacks {
		b := box(laneBox(bank).X, targetTop, lanePitch-2, 20)
		frames = append(frames, b)
		c.Label(b, svg.Font{Size: 11}, strconv.Itoa(bank))
		drawStack(c, box(b.X, b.Y+22, b.W, 16), stack, mostDrawn, colorOf)
		var users []int
		for _, word := range stack {
			users = append(users, lanes[word]...)
		}
		if slices.Sort(users); len(users) > 0 {
			text = append(text, fmt.Sprintf("%s → bank %d (%s)", numbered("lane", slices.Compact(users)), bank, plural.Count(len(stack), "word")))
		}
	}
	c.Rects(frames, svg.Paint{Stroke: svg.Ink, Opacity: 0.55})
	summary := bankSummary(r, deepest)
	c.Text(at(requestLeft, c.H-12), summary, caption)
	return page.Group{
		page.Diagram{Canvas: c, Alt: "The lanes of a warp, mapped to the 32 banks: " + summary},
		page.Written("  " + strings.Join(text, "; ") + "\n  " + summary),
	}
}

func drawStack(c *svg.Canvas, b svg.Box, words []int, most int, colorOf func(word int) page.Color) {
	for depth, word := range words[:min(len(words), most)] {
		if depth == most-1 && len(words) > most {
			c.Label(b, svg.Font{Size: 10, Bold: true}, fmt.Sprint("+", len(words)-depth))
			return
		}
		color := colorOf(word)
		c.Rect(b, solid(color))
		c.Label(b, on(color, 9), strconv.Itoa(word))
		b.Y += b.H + 1
	}
}

func bankSummary(r record.Request, deepest int) string {
	switch {
	case r.Cost > r.Ideal:
		return fmt.Sprintf("%s-way bank conflict: one bank is asked for %s, and gives one in each wavefront",
			decimal(float64(r.Cost)/float64(max(1, r.Ideal)), 1), plural.Count(deepest, "different word"))
	case deepest > 1:
		return fmt.Sprintf("no conflict: %d-byte elements need %s in any case", r.Width, plural.Count(r.Ideal, "wavefront"))
	}
	return "no conflict: no bank is asked for two words, and lanes that want the same word share it"
}

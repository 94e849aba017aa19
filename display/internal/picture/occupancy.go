package picture

import (
	"fmt"
	"strconv"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/display/internal/picture/svg"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// Occupancy draws how much of an SM a launch's blocks can fill, what limits that, and
// how it would change with the size of the block.
func Occupancy(l *record.Launch) output.Content {
	const question = "How full is each SM?"
	if l.Refused {
		return refused(l, question)
	}
	o, most := l.Occupancy, l.Device.ThreadsPerSM/device.WarpSize
	facts := page.Facts{
		{Value: percent(o.Ratio), Label: "occupancy"},
		{Value: strconv.Itoa(o.WarpsPerSM), Label: fmt.Sprintf("of %d warps per SM", most)},
		{Value: strconv.Itoa(o.BlocksPerSM), Label: plural.Noun(o.BlocksPerSM, "block") + " per SM, limited by " + limiters(l)},
	}
	needs := fmt.Sprintf("The kernel takes %s and %s of shared memory a block.", registersOf(l), plural.Count(l.SharedBytes, "byte"))
	if l.LocalBytes > 0 {
		needs += fmt.Sprintf(" It also has %s of local memory a thread.", plural.Count(l.LocalBytes, "byte"))
	}
	if l.RegistersAssumed {
		needs += " No compiler counted the registers; Config.Registers sets what is assumed, and run.Compiled() asks NVIDIA's compiler."
	}
	if l.RegistersWanted > 0 {
		needs += fmt.Sprintf(" The kernel may need about %d, and then a card refuses blocks of this size.", l.RegistersWanted)
	}
	var small page.Part
	if l.Grid.Count() < l.Device.SMs*o.BlocksPerSM {
		small = page.Note(fmt.Sprintf("This is the most that an SM can hold. Reaching it on all %d SMs takes %d blocks, and the grid has %d.",
			l.Device.SMs, l.Device.SMs*o.BlocksPerSM, l.Grid.Count()))
	}
	return page.Render(title(l, question), faultNote(l), facts, page.Text(needs), small, drawLimits(l), drawCurve(l))
}

func limitsOf(l *record.Launch) []device.Limit {
	return l.Device.Limits(l.Block.Count(), l.Registers, l.SharedBytes)
}

// limiters names the resource that limits a launch, and any that are just as tight.
func limiters(l *record.Launch) string {
	names := []string{l.Occupancy.LimitedBy}
	for _, limit := range limitsOf(l) {
		if limit.Blocks == l.Occupancy.BlocksPerSM && limit.Resource != names[0] {
			names = append(names, limit.Resource)
		}
	}
	return strings.Join(names, " and ")
}

// reason says what an SM has of a resource and what a block takes of it.
func reason(l *record.Launch, resource string) string {
	warps := device.Warps(l.Block.Count())
	switch resource {
	case device.ByThreads:
		return fmt.Sprintf("an SM holds %d threads (%d warps); a block is %s", l.Device.ThreadsPerSM, l.Device.ThreadsPerSM/device.WarpSize, plural.Count(warps, "warp"))
	case device.ByBlocks:
		return fmt.Sprintf("an SM holds at most %d blocks, however small", l.Device.BlocksPerSM)
	case device.ByRegisters:
		return fmt.Sprintf("%d registers hold %d warps at %s", device.RegistersPerSM, device.WarpsWithRegisters(l.Registers), registersOf(l))
	}
	text := fmt.Sprintf("an SM has %d bytes; a block takes %d", l.Device.SharedPerSM, l.SharedBytes)
	if l.Device.SharedReserved > 0 {
		text += fmt.Sprintf(" + %d for the driver", l.Device.SharedReserved)
	}
	return text
}

// drawLimits draws, for each resource, a box for each block that it has room for.
func drawLimits(l *record.Launch) page.Part {
	const left, width, pitch = 112.0, 250.0, 28.0
	limits, fits := limitsOf(l), l.Occupancy.BlocksPerSM
	longest := 1
	for _, limit := range limits {
		longest = max(longest, min(limit.Blocks, l.Device.BlocksPerSM))
	}
	each := width / float64(longest)
	c := &svg.Canvas{W: fullWidth, H: pitch*float64(len(limits)) + 10}
	var text []string
	for i, limit := range limits {
		y, tight := 6+pitch*float64(i), limit.Blocks == fits
		color, label := page.Sky, strconv.Itoa(limit.Blocks)
		if tight {
			color, label = page.Orange, label+" ← the limit"
		}
		var boxes []svg.Box
		for k := range min(limit.Blocks, longest) {
			boxes = append(boxes, box(left+each*float64(k), y, each-1.5, 20))
		}
		if limit.Blocks > longest {
			label = "⋯ " + label
		}
		c.Rects(boxes, svg.Paint{Fill: string(color)})
		c.Text(at(left-8, y+10), limit.Resource, svg.Font{Anchor: svg.End, Bold: tight})
		c.Text(at(left+each*float64(len(boxes))+4, y+10), label, svg.Font{Bold: tight})
		c.Text(at(left+width+100, y+10), reason(l, limit.Resource), caption)
		text = append(text, fmt.Sprintf("  %s: room for %s (%s)", limit.Resource, plural.Count(limit.Blocks, "block"), reason(l, limit.Resource)))
	}
	return page.Group{
		page.Heading{Text: "Blocks that each resource has room for"},
		page.Diagram{Canvas: c, Alt: fmt.Sprintf("Bars of the blocks that each resource has room for; the shortest is %d, for %s", fits, limiters(l))},
		page.Written(strings.Join(text, "\n")),
	}
}

// drawCurve plots occupancy at every block size. It is a staircase, as blocks take whole warps.
func drawCurve(l *record.Launch) page.Part {
	area := box(56, 26, 780, 150)
	place := func(threads int, ratio float64) svg.Point {
		return at(area.X+area.W*float64(threads)/device.MaxBlockThreads, area.Y+area.H*(1-ratio))
	}
	c := &svg.Canvas{W: fullWidth, H: area.Y + area.H + 40}
	for _, ratio := range []float64{0, 0.25, 0.5, 0.75, 1} {
		c.Line(hairline, place(0, ratio), place(device.MaxBlockThreads, ratio))
		c.Text(at(area.X-6, place(0, ratio).Y), percent(ratio), rowName)
	}
	var steps []svg.Point
	var text []string
	var best []int
	bestRatio, refusedFrom := -1.0, 0
	for threads := device.WarpSize; threads <= device.MaxBlockThreads; threads += device.WarpSize {
		o := l.Device.Occupancy(threads, l.Registers, l.SharedBytes)
		steps = append(steps, place(threads-device.WarpSize, o.Ratio), place(threads, o.Ratio))
		text = append(text, fmt.Sprintf("%d: %s", threads, percent(o.Ratio)))
		c.Hotspot(box(steps[len(steps)-2].X, area.Y, area.W/32, area.H), fmt.Sprintf("%d threads: %s, limited by %s", threads, percent(o.Ratio), o.LimitedBy))
		if threads%128 == 0 || threads == device.WarpSize {
			c.Text(at(place(threads, 0).X, area.Y+area.H+12), strconv.Itoa(threads), tick)
		}
		if o.BlocksPerSM == 0 && refusedFrom == 0 {
			refusedFrom = threads - device.WarpSize + 1
		}
		if o.Ratio > bestRatio {
			best, bestRatio = nil, o.Ratio
		}
		if o.Ratio == bestRatio {
			best = append(best, threads)
		}
	}
	c.Line(svg.Paint{Fill: string(page.Sky), Opacity: 0.25}, append(steps, place(device.MaxBlockThreads, 0), place(0, 0))...)
	c.Line(svg.Paint{Stroke: string(page.Sky), Width: 2.5}, steps...)
	c.Text(at(area.X+area.W/2, c.H-10), "threads per block", svg.Font{Size: 11, Faint: true, Anchor: svg.Middle})
	here := place(l.Block.Count(), l.Occupancy.Ratio)
	drawPin(c, at(here.X, here.Y-5), 10, fmt.Sprintf("this launch: %s, %s", plural.Count(l.Block.Count(), "thread"), percent(l.Occupancy.Ratio)))
	c.Dot(here, 5, svg.Paint{Fill: string(page.Orange), Stroke: svg.Ink})
	peak := fmt.Sprintf("at best %s, with %s threads", percent(bestRatio), strings.TrimLeft(numbered("", best), "s "))
	if refusedFrom > 0 {
		peak += fmt.Sprintf("; a block of %d or more does not fit, and is refused", refusedFrom)
	}
	return page.Group{
		page.Heading{Text: "Occupancy by block size", Remark: peak},
		page.Diagram{Canvas: c, Alt: "The curve of occupancy over block size: " + peak}, page.Written("  " + strings.Join(text, ", ")),
		page.Note("The curve keeps this launch's registers and shared memory at every size. Higher occupancy hides more latency, but is not always faster."),
	}
}

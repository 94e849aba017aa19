package picture

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// idleThreads says where a launch's idle threads are.
func idleThreads(l *record.Launch) page.Part {
	const most, edge = 4, 16
	if l.Idle == 0 || l.Timelines == nil {
		return nil
	}
	var places []string
	told := 0
	spans := l.Timelines.Spans
	if len(spans) > 2*edge { // unpacking is costly, and idle threads are mostly at a grid's ends
		spans = slices.Concat(spans[:edge], spans[len(spans)-edge:])
	}
	for _, span := range spans {
		idle := idleIn(span.Warps())
		if len(idle) == 0 {
			continue
		}
		blocks := "block " + blockName(l.Shape, span.First)
		if span.Count > 1 {
			blocks = "blocks " + blockName(l.Shape, span.First) + " to " + blockName(l.Shape, span.First+span.Count-1)
		}
		threads := threadNames(l.Block, idle)
		if len(idle) == l.Block.Count() {
			threads = "every thread"
		}
		told += len(idle) * span.Count
		if places = append(places, blocks+", "+threads); len(places) == most {
			break
		}
	}
	if told == 0 {
		return nil
	}
	if told < l.Idle {
		places = append(places, fmt.Sprintf("and %d more elsewhere", l.Idle-told))
	}
	return page.Heading{Text: plural.Count(l.Idle, "idle thread"), Remark: strings.Join(places, "; ")}
}

// idleIn returns the numbers of a block's idle threads.
func idleIn(warps []*record.Warp) []int {
	var idle []int
	for w, warp := range warps {
		for _, lane := range lanesOf(warp.Idle & warp.Lanes) {
			idle = append(idle, w*device.WarpSize+lane)
		}
	}
	return idle
}

func isIdle(l *record.Launch, t record.Thread) bool {
	if l.Timelines == nil {
		return false
	}
	warps := l.Timelines.Block(t.Block)
	return t.Warp() < len(warps) && warps[t.Warp()].Idle>>t.Lane()&1 != 0
}

// threadNames writes some threads of one block, given their sorted numbers.
func threadNames(block record.Dim, threads []int) string {
	if block.Y*block.Z == 1 {
		return numbered("thread", threads)
	}
	first, last := block.Index(threads[0]), block.Index(threads[len(threads)-1])
	if len(threads) == 1 {
		return "thread " + block.Name(first)
	}
	x, y, z := interval{first.X, last.X + 1}, interval{first.Y, last.Y + 1}, interval{first.Z, last.Z + 1}
	isBox := x.len()*y.len()*z.len() == len(threads)
	for _, number := range threads {
		index := block.Index(number)
		isBox = isBox && x.has(index.X) && y.has(index.Y)
	}
	switch {
	case !isBox:
		return fmt.Sprintf("%d threads between %s and %s", len(threads), block.Name(first), block.Name(last))
	case block.Z > 1:
		return fmt.Sprintf("threads (%v, %v, %v)", x, y, z)
	}
	return fmt.Sprintf("threads (%v, %v)", x, y)
}

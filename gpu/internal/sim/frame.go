package sim

import (
	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
)

// Every thread has the same addresses for its own variables. As on a card, the frames of a
// group's threads are interleaved by words, so one variable of all lanes is one row of memory.

// frameLayout is the bytes of a word, and the bits of an offset that are within one.
type frameLayout struct{ word, within int64 }

// layOutFrames picks the narrowest word that no access straddles, or failing that the whole frame.
func layOutFrames(p *code.Program) frameLayout {
	word := 4
	for _, in := range p.Code {
		if in.Cell != nil && in.Site.MayBeInFrame() {
			word = max(word, in.Cell.Width)
		}
	}
	for _, local := range p.Locals { // a cast can read wider numbers than the variable is aligned for
		if local.Base.From == code.FrameAddress && local.Offset%word != 0 && local.Offset%word+local.Size > word {
			return frameLayout{int64(p.Frame), -1}
		}
	}
	return frameLayout{int64(word), int64(word - 1)}
}

// locateInFrames turns g.access from offsets in each lane's frame to offsets in g.frame, and returns their pattern.
func (g *group) locateInFrames(pattern *lanes.Pattern) *lanes.Pattern {
	a, layout, n := &g.access, g.m.launch.program.frames, int64(g.n)
	if pattern == lanes.Flat {
		a.Base, a.Scale, a.Index = a.Base&^layout.within*n+a.Base&layout.within, layout.word, g.numbers.Values
		return g.numbers
	}
	if g.frameIndex == nil {
		g.frameIndex = g.ints(g.newLanes())
	}
	for lane := g.mask.Lo; lane < g.mask.Hi; lane++ {
		at := a.Offset(lane)
		g.frameIndex[lane] = at&^layout.within*n + at&layout.within + int64(lane)*layout.word
	}
	a.Base, a.Scale, a.Index = 0, 1, g.frameIndex
	return nil
}

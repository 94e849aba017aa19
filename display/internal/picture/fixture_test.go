package picture

import (
	"strings"
	"testing"
	"time"

	"warpbook/internal/cell/output"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// The records here are built by hand, for what the simulator cannot give (a card's
// placements and times) or gives only at great size. Package display tests real launches.

const allLanes = ^uint32(0)

func dim(x, y, z int) record.Dim { return record.Dim{X: x, Y: y, Z: z} }

func line(number int, text string) source.Pos {
	return source.Pos{File: "In[1]", Line: number, Col: len(text) - len(strings.TrimLeft(text, "\t")) + 1, Text: text}
}

func launch(grid, block record.Dim) *record.Launch {
	return &record.Launch{
		Shape: record.Shape{Grid: grid, Block: block}, Kernel: "mark", Device: device.T4, Checked: true,
		Threads: grid.Count() * block.Count(), Registers: 32, RegistersAssumed: true,
		Occupancy: device.T4.Occupancy(block.Count(), 32, 0),
	}
}

// withArray gives l an array of n elements. The owner of each is a thread's number, or negative for none.
func withArray(l *record.Launch, n int, owner func(i int) int) *record.Array {
	claims := make([]record.Claim, n)
	for i := range claims {
		if thread := owner(i); thread >= 0 {
			claims[i] = claims[i].Write(thread)
		}
	}
	memory := &record.Memory{Size: 4 * n, Unit: 4, Owners: record.NewOwners(func() []record.Claim { return claims })}
	a := &record.Array{Name: "out", Memory: memory, ElemSize: 4, Len: n, Output: true}
	l.Arrays = append(l.Arrays, a)
	return a
}

// threadAt is the number of the thread that has a global index.
func threadAt(l *record.Launch, x, y int) int {
	block := l.Grid.Number(dim(x/l.Block.X, y/l.Block.Y, 0))
	return block*l.Block.Count() + l.Block.Number(dim(x%l.Block.X, y%l.Block.Y, 0))
}

func withWarps(l *record.Launch, warps ...*record.Warp) *record.Launch {
	l.Timelines = &record.Timelines{Spans: []record.Span{{Count: l.Grid.Count(), Warps: func() []*record.Warp { return warps }}}}
	return l
}

// onCard makes l a launch that an H100 ran, dealing blocks to its SMs from the last one down.
func onCard(l *record.Launch, timings ...time.Duration) *record.Launch {
	card := *device.H100
	card.Name, card.Simulated = "NVIDIA H100", false
	l.Device, l.OnCard, l.RegistersAssumed, l.Timings = &card, true, false, timings
	l.Occupancy = card.Occupancy(l.Block.Count(), l.Registers, 0)
	for block := range min(l.Grid.Count(), 1<<16) {
		l.Placements = append(l.Placements, record.Placement{SM: card.SMs - 1 - block%card.SMs, Start: time.Duration(block)})
	}
	return l
}

func wantText(t *testing.T, c output.Content, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(c.Text, phrase) {
			t.Errorf("the plain text lacks %q:\n%s", phrase, c.Text)
		}
	}
}

func wantNoText(t *testing.T, c output.Content, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(c.Text, phrase) {
			t.Errorf("the plain text has %q:\n%s", phrase, c.Text)
		}
	}
}

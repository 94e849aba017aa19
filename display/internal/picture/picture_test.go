package picture

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

func TestRowLengthIsInferredOnlyIfItFitsEveryOwner(t *testing.T) {
	const w, h = 48, 32
	for name, c := range map[string]struct {
		grid, block record.Dim
		owner       func(l *record.Launch, row, column int) int
	}{
		"direct":     {dim(3, 2, 1), dim(16, 16, 1), func(l *record.Launch, r, c int) int { return threadAt(l, c, r) }},
		"transposed": {dim(2, 3, 1), dim(16, 16, 1), func(l *record.Launch, r, c int) int { return threadAt(l, r, c) }},
		"transposed by tiles": {dim(2, 3, 1), dim(16, 16, 1), func(l *record.Launch, r, c int) int {
			return threadAt(l, r/16*16+c%16, c/16*16+r%16)
		}},
		"three channels in one block": {dim(1, 1, 1), dim(16, 32, 1), func(l *record.Launch, r, c int) int { return threadAt(l, c/3, r) }},
		"border unwritten": {dim(3, 2, 1), dim(16, 16, 1), func(l *record.Launch, r, c int) int {
			if r == 0 || c == 0 || r == h-1 || c == w-1 {
				return -1
			}
			return threadAt(l, c-1, r-1)
		}},
		"upper triangle": {dim(3, 2, 1), dim(16, 16, 1), func(l *record.Launch, r, c int) int {
			if c < r {
				return -1
			}
			return threadAt(l, c, r)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			l := launch(c.grid, c.block)
			a := withArray(l, w*h, func(i int) int { return c.owner(l, i/w, i%w) })
			if fits := name == "direct" || name == "transposed" || name == "upper triangle"; fits {
				wantText(t, Owners(l, a, record.Dim{}, nil), "32 rows of 48, as inferred")
			} else {
				wantNoText(t, Owners(l, a, record.Dim{}, nil), "rows of")
			}
			wantText(t, Owners(l, a, dim(w, h, 1), nil), "32 rows of 48, as given")
		})
	}
}

func TestLongSummaryKeepsEdgesGapsAndAskedElements(t *testing.T) {
	l := launch(dim(1000, 1, 1), dim(250, 1, 1))
	a := withArray(l, 1_000_000, func(i int) int {
		if 600_000 <= i && i < 600_100 {
			return -1
		}
		return i / 4
	})
	wantText(t, Owners(l, a, record.Dim{}, []int{123_457}), " 0–3 ", "999996–999999", "600000–600099  100 unwritten elements",
		"123456–123459", "out[123457]: block 123, thread 114 (warp 3, lane 18)", "123 × 250 + 114 = 30864", "ranges left out")
}

// Whatever the owners, the listed ranges and the left-out ones must tile the array, and
// each listed one must be true of every element in it.
func TestRangesAreTrue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		l := launch(dim(1+random.IntN(30), 1, 1), dim(1+random.IntN(70), 1, 1))
		thread, step, hold := 0, 1, 1+random.IntN(60)
		a := withArray(l, 1+random.IntN(600), func(int) int {
			if thread += step; random.IntN(hold) == 0 || thread >= l.Threads {
				thread, step = random.IntN(l.Threads+9)-9, random.IntN(4)-1
			}
			return thread
		})
		asked := random.IntN(a.Len)
		o := &ownership{Launch: l, array: a, asked: []int{asked}}
		kept := o.ranges().kept
		end, found := 0, false
		for _, s := range kept {
			if s.lo < end {
				t.Fatalf("range %v overlaps the one before", s.interval)
			}
			end, found = s.hi, found || s.has(asked)
			for i, c := range a.Claims(s.lo, s.hi) {
				if want := s.first.Number() + (i-s.lo)*s.step(); c.Number() != want {
					t.Fatalf("range %v says thread %d wrote element %d, but %d did", s.interval, want, i, c.Number())
				}
			}
		}
		if kept[0].lo != 0 || end != a.Len || !found {
			t.Fatalf("the ranges lost an edge or element %d: %v", asked, kept)
		}
		Owners(l, a, record.Dim{}, []int{asked})
	}
}

func TestWarpsShowEveryLaneState(t *testing.T) {
	l := withWarps(launch(dim(1, 1, 1), dim(24, 1, 1)), &record.Warp{Lanes: 1<<24 - 1, Cut: true, Splits: []record.Split{{Line: line(1, "if a {"), Tested: 1<<24 - 1, First: 0x55555}}, Steps: []record.Step{
		{Line: line(1, "if a {"), Active: 1<<24 - 1},
		{Line: line(2, "\tx++"), Active: 0x55555, Exited: 0xc00000, Waiting: 0x300000},
		{Line: line(3, "for {"), Kind: record.Repeated, Active: 1, Count: 90},
		{Line: line(4, "t.SyncThreads()"), Kind: record.Waited, Active: 0xfffff},
	}})
	wantText(t, Warps(l, 0), "8 lanes unused", "a partial warp of 24 lanes", "splits at line 1: 10 of 24 lanes at line 2",
		"lanes 0, 2, … 18 active; lanes 20–21 waiting; lanes 1, 3, … 19 masked; lanes 22–23 exited",
		"lane 0 looping for 90 more rounds", "lanes 0–19 waiting at the barrier", "later steps were not recorded")
}

func TestRoundsThatRepeatExactlyAreFolded(t *testing.T) {
	w := &record.Warp{Lanes: allLanes}
	for _, active := range []uint32{allLanes, allLanes, allLanes, allLanes, 0xff} {
		w.Steps = append(w.Steps, record.Step{Line: line(1, "for {"), Active: allLanes}, record.Step{Line: line(2, "x++"), Active: active})
	}
	c := Warps(withWarps(launch(dim(1, 1, 1), dim(32, 1, 1)), w), 0)
	wantText(t, c, "the 2 rows above, 3 more times", "lanes 0–7 active")
	if n := strings.Count(c.Text, "x++"); n != 2 {
		t.Errorf("line 2 is shown %d times, want the first round and the one that differs", n)
	}
}

func TestPlacementIsAModelUnlessRecorded(t *testing.T) {
	l := launch(dim(330, 1, 1), dim(256, 1, 1))
	wantText(t, SMs(l), "A model: blocks are dealt", "3 waves", "10 blocks in the tail", "wave 3 (tail): 10 blocks on 10 of 40 SMs", "SM 0 has blocks 0, 40, 80, 120")
	recorded := SMs(onCard(l))
	wantText(t, recorded, "Recorded on the card", "each SM ran 2–3 blocks", "SM 0 has blocks 131, 263", "Inside SM 131 in the first wave, as a model")
	wantNoText(t, recorded, "A model:", "assumed")
	l.Placements = nil
	wantText(t, SMs(l), "placement was not recorded")
}

func TestCompareGivesMedianAndSpreadOnACardOnly(t *testing.T) {
	const us = time.Microsecond
	fast := onCard(launch(dim(8, 1, 1), dim(256, 1, 1)), 10*us, 11*us, 19*us)
	slow := onCard(launch(dim(64, 1, 1), dim(32, 1, 1)), 30*us, 33*us, 34*us)
	wrong := onCard(launch(dim(1, 1, 1), dim(32, 1, 1)), us, us, us)
	fast.Digest, slow.Digest, wrong.Digest = 1, 1, 2
	wantText(t, Compare([]*record.Launch{wrong, slow, fast}, nil),
		"11 µs", "10–19 µs", "output differs from #1", "Fastest: #2, blocks of 256, at 11 µs; the slowest takes 3× as long")

	simulated := launch(dim(8, 1, 1), dim(256, 1, 1))
	simulated.Elapsed = 5 * us
	wantNoText(t, Compare([]*record.Launch{simulated}, nil), "µs")
	wantNoText(t, Summary(simulated), "µs")
}

func TestLaunchKeptFromTheCardSaysSo(t *testing.T) {
	l := onCard(launch(dim(1, 1, 1), dim(32, 1, 1)))
	l.OnCard = false
	wantText(t, Summary(l), "on the simulator, in place of NVIDIA H100")
}

func TestErrorWithNoThreadsAddsNothingToItsTraceback(t *testing.T) {
	c := Findings(launch(dim(1, 1, 1), dim(2048, 1, 1)), []record.Finding{{Kind: record.BadLaunch, Message: "too large"}})
	if c.Text != "" || c.HTML != "" {
		t.Errorf("got %q", c.Text)
	}
}

func TestQuoteMarksTheOperand(t *testing.T) {
	pos := line(1, "\tx = tile[a[i]+1].v + 2")
	for col, want := range map[int]string{6: "tile[a[i]+1].v", 2: "x", 4: "x = tile[a[i]+1].v + 2", 99: "x = tile[a[i]+1].v + 2"} {
		pos.Col = col
		if got := quote(pos, "#000000", "").Marked; got != want {
			t.Errorf("column %d: marked %q, want %q", col, got, want)
		}
	}
}

// The largest that each picture of a million threads gets: no pattern, and as much asked as may be.
func TestWorstCasesStayUnder300kB(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	asked := make([]int, MaxElements)
	pictures := map[string]output.Content{}
	for name, l := range map[string]*record.Launch{"1-D": launch(dim(1024, 1, 1), dim(1024, 1, 1)), "2-D": launch(dim(32, 32, 1), dim(32, 32, 1))} {
		for _, n := range []int{512, 576, 2048, 1 << 20} {
			for i := range asked {
				asked[i] = random.IntN(n)
			}
			pictures[fmt.Sprint("owners ", name, n)] = Owners(l, withArray(l, n, func(int) int { return random.IntN(l.Threads+1<<16) - 1<<16 }), record.Dim{}, asked)
		}
	}
	l := launch(dim(32, 32, 1), dim(32, 32, 1))
	pictures["speckled map"] = Owners(l, withArray(l, 1<<20, func(i int) int {
		if random.IntN(12) == 0 {
			return -1
		}
		return threadAt(l, i%1024, i/1024)
	}), record.Dim{}, asked)
	pictures["speckled volume"] = Owners(l, withArray(l, 1<<20, func(int) int { return random.IntN(l.Threads+1<<16) - 1<<16 }), dim(256, 256, 16), asked)
	var warps []*record.Warp
	for range 32 {
		w := &record.Warp{Lanes: allLanes, Idle: 0x55555555}
		for n := range 500 {
			w.Steps = append(w.Steps, record.Step{Line: line(n+1, strings.Repeat("x<y && ", 30)), Active: random.Uint32() >> (n % 2 * 31)})
		}
		warps = append(warps, w)
	}
	pictures["warps"] = Warps(withWarps(l, warps...), 0)
	for n := range 300 {
		site := record.Site{Pos: line(n+1, "a[i] = 1"), Array: "a", Shared: n%2 == 0, Traffic: record.Traffic{Requests: 1, Cost: 32, Ideal: 4}}
		site.Worst = record.Request{Active: allLanes, Width: 16, Cost: 32, Ideal: 4}
		for lane := range site.Worst.Offsets {
			site.Worst.Offsets[lane] = 16 * random.IntN(3000)
		}
		l.Sites = append(l.Sites, site)
		l.Findings = append(l.Findings, record.Finding{Kind: record.Race, Element: "a[1]", Sides: []record.Side{{Pos: site.Pos}, {Pos: site.Pos}}})
	}
	pictures["memory"], pictures["summary"] = Memory(l), Summary(l)
	pictures["SMs"] = SMs(onCard(launch(dim(128, 128, 1), dim(64, 1, 1))))
	var many []*record.Launch
	for n := range 500 {
		many = append(many, onCard(launch(dim(1+n, 1, 1), dim(1+n, 1, 1)), 1, time.Duration(n+2)))
		many[n].Idle, many[n].Counters.GlobalLoad.Cost, many[n].Counters.SharedLoad.Cost = n, n, n
	}
	pictures["compare"] = Compare(many, nil)
	pictures["heatmap"] = Heatmap(Values{Len: 1 << 20, Width: 1024, At: func(int) float64 { return random.Float64() }, Format: func(int) string { return "0" }})
	for name, c := range pictures {
		if size := len(c.HTML) + len(c.Text); size >= 300_000 {
			t.Errorf("%s takes %d bytes", name, size)
		}
	}
}

package display_test

import (
	"strings"
	"testing"
	"time"

	"warpbook/display"
	"warpbook/display/internal/picture"
	"warpbook/gpu"
	"warpbook/internal/cell/output"
	"warpbook/internal/run/record"
)

// A large case launches about a million threads, and returns the function that draws them.
type largeCase struct {
	name    string
	partial bool // the picture cannot show all, and has to say so
	launch  func(testing.TB) (draw func() output.Content)
}

func largeCases() []largeCase {
	const n, side = 1_000_000, 1024
	line := func(t testing.TB) (*gpu.Run, []int32) {
		out := ints(n)
		return try(t, gpu.Blocks(n, 256), 256, "mark", out), out
	}
	square := func(t testing.TB) (*gpu.Run, []int32) {
		out := ints(side * side)
		return try(t, gpu.Dim(side/16, side/16), gpu.Dim(16, 16), "transpose", ints(side*side), out, side), out
	}
	tree := func(t testing.TB) (*gpu.Run, []int32) {
		out := ints(side)
		return try(t, side, side, "sum", ints(side*side), out), out
	}
	racy := func(t testing.TB) (*gpu.Run, []int32) {
		out := ints(side * side / 2)
		return try(t, side, side, "clash", out), out
	}
	of := func(launch func(testing.TB) (*gpu.Run, []int32), draw func(*gpu.Run, []int32) output.Content) func(testing.TB) func() output.Content {
		return func(t testing.TB) func() output.Content {
			run, out := launch(t)
			return func() output.Content { return draw(run, out) }
		}
	}
	owners := func(run *gpu.Run, out []int32) output.Content { return output.Of(display.Owners(run, out, 1000)) }
	plain := func(draw func(*gpu.Run) display.Output) func(*gpu.Run, []int32) output.Content {
		return func(run *gpu.Run, _ []int32) output.Content { return output.Of(draw(run)) }
	}
	return []largeCase{
		{"Owners/line", true, of(line, owners)},
		{"Owners/matrix", true, of(square, owners)},
		{"Owners/racy", true, of(racy, owners)},
		{"Warps", false, of(tree, plain(func(run *gpu.Run) display.Output { return display.Warps(run, 500) }))},
		{"Memory", true, of(tree, plain(display.Memory))},
		{"SMs", true, of(line, plain(display.SMs))},
		{"Occupancy", false, of(line, plain(display.Occupancy))},
		{"Summary", false, of(racy, func(run *gpu.Run, _ []int32) output.Content { return picture.Summary(record.Of(run)) })},
		{"Heatmap", true, of(square, func(_ *gpu.Run, out []int32) output.Content { return output.Of(display.Heatmap(out, side)) })},
		{"Compare", false, func(t testing.TB) func() output.Content {
			out, shapes := ints(n), gpu.Shapes(n, 32, 64, 128, 256, 512, 1024)
			for i := range shapes {
				shapes[i].Device = gpu.T4
			}
			runs := gpu.Sweep(shapes, kernel(t, "mark"), out)
			return func() output.Content { return output.Of(display.CompareOwners(out, 1337, runs...)) }
		}},
	}
}

func TestPicturesOfAMillionThreadsAreSmallAndSayWhatTheyLeftOut(t *testing.T) {
	for _, c := range largeCases() {
		t.Run(c.name, func(t *testing.T) {
			content := c.launch(t)()
			if size := len(content.HTML) + len(content.Text); size >= 300_000 {
				t.Errorf("it takes %d bytes", size)
			}
			if c.partial && !strings.Contains(content.HTML, "left out") {
				t.Errorf("it does not say what it left out:\n%s", content.Text)
			}
			checkMarkup(t, content.HTML)
		})
	}
}

// BenchmarkMillionThreads times the first drawing of a launch, which also unpacks its record.
// The baseline is the launch itself.
func BenchmarkMillionThreads(b *testing.B) {
	for _, c := range largeCases() {
		b.Run(c.name, func(b *testing.B) {
			var content output.Content
			var launching time.Duration
			for b.Loop() {
				b.StopTimer()
				start := time.Now()
				draw := c.launch(b)
				launching += time.Since(start)
				b.StartTimer()
				content = draw()
			}
			b.ReportMetric(float64(launching)/float64(b.N), "launch-ns/op")
			b.ReportMetric(float64(len(content.HTML)+len(content.Text))/1000, "kB")
		})
	}
}

package cuda

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"warpbook/internal/run/record"
)

// Each of these ends by itself after some seconds, so that a failure cannot hang the card.
func TestInterruptStopsAKernelAndKeepsBuffers(t *testing.T) {
	c := needCard(t)
	for _, test := range []struct {
		name        string
		grid, block record.Dim
		n           int
		body        string
	}{
		{"one thread", line(1), line(1), 1e9, "for range n { v = v*v + 1 }"},
		{"a spin", line(8), line(64), 3e7, "for i := 0; i < n && gpu.AtomicLoad(&out[1]) == 2; i++ {}"},
		{"a full card with barriers", line(4096), line(256), 1e7, "for range n { v = v*v + 1; t.SyncThreads(); v = gpu.ShuffleXor(t, gpu.FullMask, v, 1) }"},
		{"one warp holds a barrier", line(1), line(96), 1e9, "if t.Warp() == 1 { for range n { v = v*v + 1 } }; t.SyncThreads()"},
		{"nested short loops", line(1), line(32), 1e3, "for range n { for range n { for range n { v = v*v + 1 } } }"},
		{"many threads with short loops", line(1 << 21), line(256), 2e5, "for range n { v = v*v + 1 }"},
		{"a huge grid", record.Dim{X: 1 << 30, Y: 8, Z: 1}, line(32), 0, "v++"},
	} {
		k := kernelOf(t, "func k(t gpu.Thread, n int, out []int32) {\nv := float32(t.Lane())\n"+test.body+"\nif v == -5 { out[0] = 0 }\n}")
		check := kernelOf(t, "func k(t gpu.Thread, n int, out []int32) { for i := int32(0); i < out[1]*1e5; i++ { gpu.AtomicAdd(&out[2], 1) } }")
		t.Run(test.name, func(t *testing.T) {
			out := bufferOf[int32](t, 1, 2, 3)
			j := k(test.grid, test.block, test.n, out)
			if _, err := c.Resources(j); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
			defer cancel()
			_, err := c.Run(ctx, j, Options{})
			deadline, _ := ctx.Deadline()
			late := time.Since(deadline)
			if t.Logf("stopped after %v", late); !errors.Is(err, context.DeadlineExceeded) || late > time.Second {
				t.Errorf("got %v", err)
			}
			mustRun(t, check(line(1), line(1), 0, out), Options{})
			if got := contentsOf(t, out); !slices.Equal(got, []int32{1, 2, 200003}) {
				t.Errorf("the next launch left %v", got)
			}
		})
	}
}

package gpu_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"warpbook/gpu"
	"warpbook/internal/cell/host"
)

func TestLaunchesFromSeveralGoroutinesLoseNoWrite(t *testing.T) {
	const goroutines, launches, n = 4, 25, 256
	for name, source := range map[string]string{
		"one element":     "func k(t gpu.Thread, s []int32, part int) { if t.Global().X < 4 { gpu.AtomicAdd(&s[0], 1) } }",
		"separate parts":  "func k(t gpu.Thread, s []int32, part int) { s[part*256+t.Global().X]++ }",
		"the same output": "func k(t gpu.Thread, s []int32, part int) { s[t.Global().X]++ }",
	} {
		k := mustCompile(t, source)
		t.Run(name, func(t *testing.T) {
			onEachBackEnd(t, gpu.T4, func(t *testing.T, d *gpu.Device) {
				config := gpu.Config{Grid: 2, Block: n / 2, Device: d}
				want, slice, buffer := make([]int32, goroutines*n), make([]int32, goroutines*n), gpu.ToDevice(make([]int32, goroutines*n))
				var all sync.WaitGroup
				for part := range goroutines {
					for range launches {
						config.Launch(k, want, part)
					}
				}
				for part := range goroutines {
					all.Go(func() {
						for range launches {
							config.Launch(k, slice, part)
							config.Launch(k, buffer, part)
							buffer.ToHost()
						}
					})
				}
				all.Wait()
				if !slices.Equal(slice, want) || !slices.Equal(buffer.ToHost(), want) {
					t.Errorf("the slice has %v and the buffer %v, want %v", slice[:4], buffer.ToHost()[:4], want[:4])
				}
			})
		})
	}
}

// impatient is a notebook that interrupts its launch.
type impatient struct {
	host.Standalone
	ctx     context.Context
	printed bytes.Buffer
}

func (n *impatient) Context() context.Context { return n.ctx }
func (n *impatient) Stdout() io.Writer        { return &n.printed }

// interrupted launches an endless kernel, and returns what that says and has printed. It
// allows more time until the threads have got as far as the loop.
func interrupted(t *testing.T, c gpu.Config, k *gpu.Kernel, args ...any) (message, printed string) {
	t.Helper()
	for limit := 50 * time.Millisecond; !strings.Contains(message, "the loop at") && limit < time.Minute; limit *= 4 {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		n := &impatient{ctx: ctx}
		detach := host.Attach(n)
		err := failure(func() { c.Launch(k, args...) })
		detach()
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		message, printed = err.Error(), n.printed.String()
	}
	return message, printed
}

func TestAnInterruptedLaunchSaysWhereItsThreadsWere(t *testing.T) {
	k := mustCompile(t, `func k(t gpu.Thread, n int) {
	if t.Global().X == 37 { fmt.Println("began") }
	if t.Global().X == 37 {
		x := float32(1.5)
		for row := range 3 {
			for i := 4; i < n; i += 1 - row { x *= 1 }
		}
	}
	t.SyncThreads()
}`)
	message, printed := interrupted(t, gpu.Config{Grid: 1, Block: 64, Device: gpu.T4}, k, 9)
	for _, want := range []string{"k was stopped with 0 of 1 block finished", ":6:4, after", "for i := 4; i < n", "inside the loop at", ":5:3, after 1 round:",
		"thread 37, had i = 4, n = 9, x = 1.5, row = 1."} {
		if !strings.Contains(message, want) {
			t.Errorf("no %q in\n%s", want, message)
		}
	}
	if printed != "began\n" {
		t.Errorf("printed %q", printed)
	}
}

func TestAnInterruptedLaunchLeavesSlicesAsTheyWereOrSaysSo(t *testing.T) {
	for name, body := range map[string]string{
		"wide":         "s[i], b[i] = -1, -1",
		"narrow":       "s[i], b[i] = -1, -1; if i == 0 { fmt.Println(1) }",
		"after a race": "s[0], s[i], b[i] = int32(i), -1, -1",
	} {
		k := mustCompile(t, "func k(t gpu.Thread, s, b []int32) {\ni := t.Global().X\n"+body+"\nt.SyncThreads()\nfor j := 1; j > 0; j |= 1 {}\n}")
		for _, unchecked := range []bool{false, true} {
			s, b := counting[int32](64, 1), gpu.Alloc[int32](64)
			message, printed := interrupted(t, gpu.Config{Grid: 1, Block: 64, Device: gpu.T4, Unchecked: unchecked}, k, s, b)
			want := "Left as before the launch: s.\nLeft with what the threads had written so far: b."
			if unchecked {
				want = "Left with what the threads had written so far: s, b."
			}
			if slices.Equal(s, counting[int32](64, 1)) == unchecked || b.ToHost()[5] != -1 || !strings.HasSuffix(message, want) || (printed == "1\n") != (name == "narrow") {
				t.Errorf("%s, unchecked %v: s is %v, it printed %q, and says\n%s", name, unchecked, s, printed, message)
			}
		}
	}
}

func TestAKernelCannotPrintWithoutBound(t *testing.T) {
	for _, format := range []string{"%999999d", "%.1001f", "%-99999999999999999999d"} {
		if _, err := gpu.Compile(`func k(t gpu.Thread) { fmt.Printf("`+format+`", 1) }`, "k"); err == nil || !strings.Contains(err.Error(), format+" is too wide") {
			t.Errorf("%s: got %v", format, err)
		}
	}
	for body, want := range map[string]string{
		`fmt.Printf("%%5000 %d|%*d|%.*f", 5000, 3, 1, 999999+t.Lane(), 1.0)`: "%5000 5000|  1|%!(BADPREC)1.000000",
		`var a [64]int32; for range 500 { fmt.Printf("%1000d", a) }`:         "more prints were left out",
	} {
		n := &impatient{ctx: t.Context()}
		detach := host.Attach(n)
		gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}.Launch(mustCompile(t, "func k(t gpu.Thread) {"+body+"}"))
		if detach(); !strings.Contains(n.printed.String(), want) || n.printed.Len() > 9<<20 {
			t.Errorf("%s printed %d bytes: %.100s", body, n.printed.Len(), &n.printed)
		}
	}
}

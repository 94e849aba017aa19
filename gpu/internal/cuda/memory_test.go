package cuda

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"warpbook/internal/run/buffer"
)

func allocated(t *testing.T, bytes int) *buffer.Buffer {
	t.Helper()
	b, err := buffer.Alloc(reflect.TypeFor[int32](), bytes/4)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

const touch = "func k(t gpu.Thread, out []int32) { out[len(out)-1] = 1 }"

func TestBuffersStartAsPoisonAndStayOnTheCard(t *testing.T) {
	b := allocated(t, 12)
	mustRun(t, kernelOf(t, touch)(line(1), line(1), b), Options{})
	mustRun(t, kernelOf(t, "func k(t gpu.Thread, out []int32) { out[1] = out[2] + 1 }")(line(1), line(1), b), Options{})
	if got := contentsOf(t, b); !slices.Equal(got, []int32{int32(buffer.Poison), 2, 1}) {
		t.Errorf("got %x", got)
	}
}

func TestSlicesThatOverlapOnTheHostOverlapOnTheCard(t *testing.T) {
	all := []int32{1, 2, 3, 4}
	mustRun(t, kernelOf(t, "func k(t gpu.Thread, a, b, none []int32) { a[1] = 9; b[1] = b[0] + int32(len(none)) }")(line(1), line(1), all[:2], all[1:], nil), Options{})
	if !slices.Equal(all, []int32{1, 9, 9, 4}) {
		t.Errorf("got %v", all)
	}
}

func TestDroppedBuffersGiveTheirMemoryBack(t *testing.T) {
	c, k := needCard(t), kernelOf(t, touch)
	held := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.memory.held
	}
	const size = 1 << 30
	for range 200 { // more than any card has
		mustRun(t, k(line(1), line(1), allocated(t, size)), Options{})
		if held() > 4*size {
			t.Fatalf("dropped buffers hold %d MiB", held()>>20)
		}
	}
	for wait := 0; held() >= size; wait++ {
		if wait == 100 {
			t.Fatal("the last buffers were never freed")
		}
		runtime.GC()
		time.Sleep(10 * time.Millisecond)
	}
	b := allocated(t, size)
	mustRun(t, k(line(1), line(1), b), Options{})
	if b.Free(); held() >= size {
		t.Error("Free gave nothing back")
	}
}

func TestRunningOutOfMemoryIsAnErrorThatCostsNothing(t *testing.T) {
	c, k := needCard(t), kernelOf(t, touch)
	_, err := c.Run(context.Background(), k(line(1), line(1), allocated(t, buffer.MaxBytes)), Options{})
	if err == nil || !strings.Contains(err.Error(), "out of memory") || !strings.Contains(err.Error(), "262144 MiB") {
		t.Errorf("got %v", err)
	}
	out := make([]int32, 1)
	if mustRun(t, k(line(1), line(1), out), Options{}); out[0] != 1 {
		t.Error("the next launch did nothing")
	}
}

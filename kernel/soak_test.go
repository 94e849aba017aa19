package kernel

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

var soakSeed = flag.Uint64("seed", 1, "of the soak test")

// soakCells has a row for each kind of cell. # is a number that changes at each edit, and
// want is what the cell then prints, after a =. Each holds on to 4 MiB.
var soakCells = []struct {
	kind, code string
	want       func(n int) string
}{
	{"type", `type Point struct { X int32; Pad# [3]int32 }
		points := make([]Point, 1<<18)
		points[7].X = #
		func seventh(list []Point) int32 { return list[7].X + points[0].X }
		fmt.Print("=", seventh(points))`, strconv.Itoa},
	{"method", `type Cell struct { Value# int64 }
		cells := make([]Cell, 1<<19)
		cells[1].Value# = #
		func (c Cell) String() string { return fmt.Sprint(c.Value# + cells[1].Value#) }
		fmt.Print("=", cells[1])`, func(n int) string { return strconv.Itoa(2 * n) }},
	{"function", `table := make([][# + 1]byte, 4<<20/(# + 1))
		func total[T int | uint](n T) (sum T) { for range int(n) { sum += func() T { return T(len(table[0])) }() }; return }
		fmt.Print("=", total(300))`, func(n int) string { return strconv.Itoa(300 * (n + 1)) }},
	{"kernel", `out := make([]int32, 1<<20)
		func fill(t gpu.Thread, s []int32) { s[t.Global().X] += # }
		gpu.Launch(len(out)/256, 256, fill, out)
		fmt.Print("=", out[0], out[len(out)-1])`, func(n int) string { return fmt.Sprint(n, n) }},
	{"buffer", `sums := gpu.ToDevice(make([]int32, 1<<20))
		var wg sync.WaitGroup
		for range 3 { wg.Go(func() { gpu.Launch(2, 32, func(t gpu.Thread, s []int32) { gpu.AtomicAdd(&s[0], #) }, sums) }) }
		wg.Wait()
		fmt.Print("=", sums.ToHost()[0])`, func(n int) string { return strconv.Itoa(192 * n) }},
	{"program", `%%cuda
		#include <stdio.h>
		__global__ void fill(int *out) { out[blockIdx.x * 256 + threadIdx.x] = #; }
		int main() {
			int *out;
			cudaMallocManaged(&out, 4 << 20);
			fill<<<4096, 256>>>(out);
			cudaDeviceSynchronize();
			printf("=%d", out[(1 << 20) - 1]);
			cudaFree(out);
		}`, strconv.Itoa},
	{"CUDA kernels", `%%cuda
		__device__ int table[1 << 20] = {#};
		__global__ void first(int *out) { *out = table[0]; }`, strconv.Itoa},
	{"slider", `{
			local := make([]int64, 1<<19)
			local[3] = #
			display.Slider("index", 3, 9, 1, func(i int) display.Output { fmt.Print("=", local[i]); return display.Markdown("drawn") })
		}`, strconv.Itoa},
}

// soakFollowUps has the cell that prints for a kind that does not itself.
var soakFollowUps = map[string]string{"CUDA kernels": `{ got := []int32{0}; gpu.Launch(1, 1, first, got); fmt.Print("=", got[0]) }`}

// liveMemory returns the bytes on the worker's heap that are still in use.
func (n notebook) liveMemory() int {
	n.Helper()
	n.run("runtime.GC()") // what that frees is forgotten when the next cell starts
	text := n.run("{ var m runtime.MemStats; runtime.GC(); runtime.GC(); runtime.ReadMemStats(&m); fmt.Print(m.HeapAlloc) }").String()
	live, err := strconv.Atoi(strings.TrimPrefix(text, "stream:"))
	if err != nil {
		n.Fatal(text)
	}
	return live
}

func TestEditingAndInterruptingCellsLosesNothingAndLeaksLittle(t *testing.T) {
	const early, late = 50, 500
	t.Setenv("WARPBOOK_DEVICE", "t4")
	t.Setenv("MEM_LIMIT", "2G")
	n, random := open(t), rand.New(rand.NewPCG(*soakSeed, 0))
	n.run("kept := 42")
	took, interrupted := make([]time.Duration, len(soakCells)), 0
	run := func(kind, number int, interrupt bool) {
		cell := soakCells[kind]
		start, signalled := time.Now(), make(chan struct{})
		if delay := time.Duration(random.Float64() * float64(took[kind])); interrupt {
			time.AfterFunc(delay, func() {
				_, _ = n.client.Send("interrupt_request", nil).Wait(t.Context(), nil)
				close(signalled)
			})
			defer func() { <-signalled }()
		}
		e := n.request("execute_request", object{"code": strings.NewReplacer("#include", "#include", "#", strconv.Itoa(number)).Replace(cell.code), "stop_on_error": false}, nil)
		if interrupt && strings.Contains(e.reply.Raw, `"ename":"Interrupted"`) {
			interrupted++
			return
		}
		if next := soakFollowUps[cell.kind]; next != "" && e.reply.Status == "ok" {
			if interrupt {
				<-signalled
			}
			e = n.run(next)
		}
		printed := ""
		for _, m := range e.outputs {
			printed += m.Text
			if first, _, _ := strings.Cut(m.Data.Text, "\n"); strings.HasPrefix(first, "=") { // a control's picture has what it prints
				printed += first
			}
		}
		if took[kind] = time.Since(start); e.reply.Status != "ok" || printed != "="+cell.want(number) {
			t.Fatalf("the %s cell with %d gave %s", cell.kind, number, e)
		}
	}
	live := map[int]int{}
	for i := 1; i <= late; i++ {
		run(random.IntN(len(soakCells)), i, random.IntN(4) == 0)
		if i == early || i == late {
			for round := range 2 * len(soakCells) { // the same state both times, down to the launches that check remembers
				run(round%len(soakCells), i, false)
			}
			live[i] = n.liveMemory()
		}
	}
	n.want(n.run("kept"), "execute_result:42")
	t.Logf("%d runs were interrupted; %d kB are live after %d runs, and %d kB after %d", interrupted, live[early]>>10, early, live[late]>>10, late)
	// An edit leaves its source and its types for good, and its GPU kernels in bounded caches.
	const residue = 16 << 10
	if interrupted < 20 || live[late] > live[early]*6/5 || live[late]-live[early] > (late-early)*residue {
		t.Error("too few interrupts, or too much more memory")
	}
}

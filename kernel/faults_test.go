package kernel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const killWorker = "self, _ := os.FindProcess(os.Getpid())\nself.Kill()\ntime.Sleep(time.Minute)"

func TestInterruptKeepsVariables(t *testing.T) {
	for name, code := range map[string]string{
		"loop":       "for {}",
		"sleep":      "time.Sleep(time.Hour)",
		"channel":    "c := make(chan int)\ngo func() { time.Sleep(time.Hour); c <- 1 }()\n<-c",
		"input":      "fmt.Scan(&kept)",
		"printing":   `for { fmt.Println(strings.Repeat("x", 1000)) }`,
		"displaying": `for { display.Markdown("x") }`,
		"GPU kernel": "out := make([]int64, 32)\ngpu.Launch(1, 32, func(t gpu.Thread) { for { out[t.Lane()]++ } })",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := open(t)
			n.run("kept := 42")
			n.wantIn(n.interrupted("fmt.Println(\"started\")\n"+code).reply.Raw, `"ename":"Interrupted"`)
			n.wantIn(n.run("kept").String(), "execute_result:42")
		})
	}
}

func TestFaultsThatCanBeCaughtKeepVariables(t *testing.T) {
	for name, code := range map[string]string{
		"recursion":       "func f(n int) int { return f(n+1) + 1 }\nf(0)",
		"os.Exit":         "os.Exit(3)",
		"goroutine panic": "done := make(chan int)\ngo func() { defer close(done); panic(\"oops\") }()\n<-done",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := open(t)
			n.run("kept := 42")
			n.run(code)
			n.wantIn(n.run("kept").String(), "execute_result:42")
		})
	}
}

func TestFatalErrorCostsOnlyTheVariables(t *testing.T) {
	t.Setenv("MEM_LIMIT", "256M")
	for name, c := range map[string]struct{ code, cause string }{
		"fatal error":    {"var mu sync.Mutex\nmu.Unlock()", "unlock of unlocked mutex"},
		"killed":         {killWorker, "has ended"},
		"one huge array": {"big := make([]byte, 1<<30)", "limit is 256 MiB (set by MEM_LIMIT)"},
		"growing":        {"var all [][]byte\nfor { all = append(all, bytes.Repeat([]byte{1}, 1<<20)) }", "out of memory"},
	} {
		t.Run(name, func(t *testing.T) {
			n := open(t)
			n.run("lost := 42")
			e := n.run("fmt.Print(\"last words\")\n" + c.code)
			n.wantIn(e.String(), "stream:last words|error:", c.cause, "variables and functions were lost")
			if e.reply.Status != "error" || len(e.outputs) != 2 || strings.Contains(e.String(), "goroutine ") {
				t.Errorf("the reply is %s, after %s", e.reply.Status, e)
			}
			n.want(n.run("1 + 1"), "execute_result:2")
			n.wantIn(n.run("lost").String(), "undefined")
		})
	}
}

func TestRunawayRecursionStopsBeforeTheMemoryLimit(t *testing.T) {
	t.Setenv("MEM_LIMIT", "256M")
	n := open(t)
	n.wantIn(n.run("func f(n int) int { return f(n+1) + 1 }\nf(0)").reply.Raw, `"ename":"StackOverflow"`)
}

func TestGarbageDoesNotCountAgainstTheMemoryLimit(t *testing.T) {
	t.Setenv("MEM_LIMIT", "256M")
	n := open(t)
	n.want(n.run("var last []byte\nfor range 40 { last = make([]byte, 32<<20) }\nlen(last) >> 20"), "execute_result:32")
}

func TestDeathBetweenCellsIsToldByTheNextCell(t *testing.T) {
	n := open(t)
	signal := filepath.Join(t.TempDir(), "now")
	n.run(fmt.Sprintf("go func() {\nfor _, err := os.Stat(%q); err != nil; _, err = os.Stat(%[1]q) { time.Sleep(time.Millisecond) }\n%s\n}()\nsurvivor := 1", signal, killWorker))
	if err := os.WriteFile(signal, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for strings.Contains(n.request("inspect_request", object{"code": "survivor"}, nil).reply.Raw, `"found":true`) {
		time.Sleep(time.Millisecond)
	}
	n.wantIn(n.run("1 + 1").String(), "display_data:Since the last cell", "were lost", "execute_result:2")
	n.want(n.run("1 + 1"), "execute_result:2")
}

func TestLimitsReachTheSimulator(t *testing.T) {
	t.Setenv("WARPBOOK_DEVICE", "t4")
	t.Setenv("CPU_LIMIT", "0.5")
	t.Setenv("MEM_LIMIT", "524288000")
	n := open(t)
	n.want(n.run("runtime.GOMAXPROCS(0)"), "execute_result:1")
	n.wantIn(n.run("large := make([]int32, 32<<20)\ngpu.Launch(1, 1, func(t gpu.Thread) { large[0] = 1 })").String(), "error:", "the limit is")
	n.want(n.run("len(large) >> 20"), "execute_result:32")

	t.Setenv("MEM_LIMIT", "plenty")
	n = open(t)
	n.wantIn(n.run("1").String(), `display_data:MEM_LIMIT="plenty" is ignored`)
}

func TestAGreedyProgramIsRefusedMemoryAndCostsNoVariable(t *testing.T) {
	t.Setenv("WARPBOOK_DEVICE", "t4")
	t.Setenv("MEM_LIMIT", "256M")
	n := open(t)
	n.run("kept := 42")
	for _, allocate := range []string{"(p = malloc(size))", "!cudaMalloc(&p, size) && !cudaMemset(p, 1, size)"} {
		n.wantIn(n.run("int main() { void *p; size_t size = 8 << 20; while ("+allocate+"); puts(\"full\"); }").String(), "may hold 128 MiB", "full")
	}
	n.want(n.run("kept"), "execute_result:42")
}

func TestLimitsAreTheFractionsThatTheManualStates(t *testing.T) {
	t.Setenv("WARPBOOK_DEVICE", "t4")
	t.Setenv("MEM_LIMIT", "256M")
	n := open(t)
	n.wantIn(n.run("func f() { f() }\nf()").String(), "more than 16384 deep")
	const (
		buffer = "{ b := gpu.Alloc[byte](128<<20 + %d); gpu.Config{Grid: 1, Block: 1, Unchecked: true}.Launch(func(_ gpu.Thread, s []byte) { s[0] = 1 }, b); b.Free() }"
		// Finding the threads of a race takes the most memory that a check can.
		checked = "{ s := slices.Repeat([]int32{1}, 8<<20 + %d); gpu.Launch(len(s)/256, 256, func(t gpu.Thread) { s[t.Global().X] += s[0] }) }"
	)
	n.want(n.run(fmt.Sprintf(buffer, 0)), "")
	n.wantIn(n.run(fmt.Sprintf(buffer, 1)).String(), "over the limit of 128 MiB")
	n.wantIn(n.run(fmt.Sprintf(checked, 0)).reply.Raw, `"ename":"LaunchError"`, "race")
	n.wantIn(n.run(fmt.Sprintf(checked, 1)).String(), "the limit is 32 MiB")
	n.run("ballast := make([]byte, 80<<20)")
	n.wantIn(n.run(fmt.Sprintf(checked, 0)).String(), "more than the memory limit leaves")
	n.want(n.run("len(ballast) >> 20"), "execute_result:80")
}

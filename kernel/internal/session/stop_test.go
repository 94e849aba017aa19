package session

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"
)

// interrupt runs a cell until it calls started, and interrupts it soon afterwards.
// It returns the traceback.
func (n *notebook) interrupt(code string) string {
	n.t.Helper()
	n.run(`func started() { display.Markdown("started") }`)
	n.shown = nil
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		for shown := 0; shown == 0 && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			n.mu.Lock()
			shown = len(n.shown)
			n.mu.Unlock()
		}
		cancel()
	}()
	n.ctx = ctx
	_, err := n.Execute(ctx, 99, code)
	if err == nil || err.Name != "Interrupted" {
		n.t.Fatalf("got %v, want an interrupt", err)
	}
	return strings.Join(err.Traceback, "\n")
}

func TestInterruptStopsTheCellAndKeepsEveryVariable(t *testing.T) {
	for name, code := range map[string]string{
		"empty loop":   "for {}",
		"goto":         "again: goto again",
		"range func":   "for range func(yield func() bool) { for yield() {} } {}",
		"recursion":    "func f(n int) { if n > 0 { f(n-1); f(n-1) } }\nf(99)",
		"recovering":   "for { func() { defer func() { recover() }(); for {} }() }",
		"in a defer":   "defer func() { for {} }()\nfor {}",
		"callback":     "sort.Slice([]int{1, 2}, func(i, j int) bool { for {} })",
		"String":       "type T int\nfunc (T) String() string { for {} }\nfmt.Println(T(1))",
		"sleep":        "time.Sleep(time.Hour)",
		"receive":      "<-make(chan int)",
		"send":         "make(chan int) <- 1",
		"range chan":   "for range make(chan int) {}",
		"select":       "select {}",
		"mutex":        "var mu sync.Mutex\nmu.Lock()\nmu.Lock()",
		"wait group":   "var wg sync.WaitGroup\nwg.Add(1)\nwg.Wait()",
		"input":        "fmt.Scan(new(int))",
		"in a library": "r, _ := io.Pipe()\nio.ReadAll(r)",
		"GPU kernel":   "out := make([]int, 1)\ngpu.Launch(1, 1, func(gpu.Thread) { for i := 0; i >= 0; i = (i + 1) % 9 { out[0] = i } })",
	} {
		t.Run(name, func(t *testing.T) {
			n := newNotebook(t)
			n.run("count := 0\nnext := func() int { count++; return count }")
			n.interrupt("mine := next()\nstarted()\n" + code + "\nfmt.Println(\"went on\")")
			if got := n.run("fmt.Sprint(mine, next())") + n.read(n.stdout); got != "1 2" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestInterruptRunsDeferredCallsAndSaysWhere(t *testing.T) {
	n := newNotebook(t)
	n.run("var mu sync.Mutex\ncleaned := false")
	traceback := n.interrupt("mu.Lock()\ndefer func() { mu.Unlock(); cleaned = true }()\nstarted(); for i := 0; ; i++ {}")
	if got := n.run("cleaned && mu.TryLock()"); got != "true" || !strings.Contains(traceback, "In[99]:3:") {
		t.Errorf("cleaned up: %s; traceback %q", got, traceback)
	}
}

func TestInterruptStopsOnlyItsOwnCellsGoroutines(t *testing.T) {
	n := newNotebook(t)
	n.run("ticks, ended := make(chan int), make(chan bool, 1)\ngo func() { for i := range 2 { ticks <- i } }()")
	n.interrupt("go func() { defer close(ended); started(); for {} }()\nselect {}")
	if got := n.run("fmt.Sprint(<-ticks, <-ticks, <-ended)"); got != "0 1 false" {
		t.Errorf("got %s", got)
	}
}

func TestAnAbandonedCellDoesNotResume(t *testing.T) {
	n := newNotebook(t)
	n.run("r, w := io.Pipe()\nresumed := false")
	n.interrupt("started()\nr.Read(make([]byte, 1))\nresumed = true")
	if got := n.run("w.Write([]byte{1})\ntime.Sleep(20 * time.Millisecond)\nresumed"); got != "false" {
		t.Error("the interrupted cell went on")
	}
}

func TestWhatWouldEndAProgramEndsTheCell(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 28)) // for a quicker overflow
	for code, want := range map[string]string{
		"defer func() { recover(); x = 0 }()\nos.Exit(3)":                       "Exit: In[2]:2:8: exit status 3",
		"log.New(io.Discard, \"\", 0).Fatalf(\"\")":                             "Exit: In[2]:1:",
		"go os.Exit(2)\nselect {}":                                              "Exit: exit status 2",
		"func f() { f() }\ndefer func() { recover() }()\nf()":                   "StackOverflow: In[2]:1:13: stack overflow",
		"type T int\nfunc (t T) String() string { return fmt.Sprint(t) }\nT(1)": "StackOverflow: In[2]:2:",
	} {
		n := newNotebook(t)
		n.run("x := 1")
		if _, err := n.try(code, time.Minute); err == nil || !strings.HasPrefix(err.Name+": "+err.Message, want) || len(err.Traceback) > 30 {
			t.Errorf("%q: got %v, want %s", code, err, want)
		}
		if got := n.run("x"); got != "1" {
			t.Errorf("%q: x = %s", code, got)
		}
	}
}

func TestRecursionStopsShortOfAMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 28))
	if _, err := newNotebook(t).try("func f() { f() }\nf()", time.Minute); err == nil || !strings.Contains(err.Message, "more than 16384 deep") {
		t.Errorf("got %v", err)
	}
}

func TestExitZeroEndsTheCellWithoutAnError(t *testing.T) {
	n := newNotebook(t)
	if n.run("fmt.Print(1)\nos.Exit(0)\nfmt.Print(2)"); n.read(n.stdout) != "1" {
		t.Errorf("printed %q", n.read(n.stdout))
	}
}

func TestAFailureInAGoroutineFailsTheRunningCell(t *testing.T) {
	const race = "gpu.Config{Grid: 1, Block: 64, Device: gpu.T4}.Launch(func(t gpu.Thread) { out[0] = t.Lane() })"
	for code, want := range map[string]string{
		"go f()\nselect {}":                           "stopped a second later",
		"time.AfterFunc(0, f)\ntime.Sleep(time.Hour)": "In[1]:1:17: panic: boom",
		"wg.Go(f)\nwg.Go(f)\nwg.Wait()":               "1 more goroutine failed",
		"wg.Add(1)\ngo func() { defer time.Sleep(20 * time.Millisecond); defer wg.Done(); f() }()\nwg.Wait()": "panic: boom",
		"wg.Go(func() { check.Equal(1, 2) })\nwg.Wait()":                                                      "want 2",
		"wg.Go(func() { " + race + " })\nwg.Wait()":                                                           "race",
		"wg.Go(f)\nwg.Wait()\nos.Exit(0)":                                                                     "panic: boom",
		"wg.Go(f)\nwg.Wait()\npanic(2)":                                                                       "then ended with:\nIn[2]:3:6: panic: 2",
		"start <- f\n<-ended":                                                                                 "panic: boom",
		"start <- func() { os.Exit(3) }\nselect {}":                                                           "exit status 3",
	} {
		n := newNotebook(t)
		n.run("func f() { panic(\"boom\") }\nvar wg sync.WaitGroup\nout, start, ended := []int{7}, make(chan func(), 1), make(chan bool)\ngo func() { defer close(ended); (<-start)() }()")
		if _, err := n.try(code, time.Minute); err == nil || !strings.Contains(strings.Join(err.Traceback, "\n"), want) {
			t.Errorf("%q: got %+v, want %q", code, err, want)
		}
		if got := n.run("start <- func() {}\nlen(out)"); got != "1" {
			t.Errorf("%q: the next cell gave %s", code, got)
		}
	}
}

func TestARecoveredPanicInAGoroutineFailsNothing(t *testing.T) {
	newNotebook(t).run("done := make(chan any)\ngo func() { defer func() { done <- recover() }(); func() { panic(1) }() }()\n<-done")
}

func TestAFailureBetweenCellsIsPrintedAndFailsTheNextCell(t *testing.T) {
	n, now := newNotebook(t), filepath.Join(t.TempDir(), "now")
	n.run(fmt.Sprintf("go func() { for { if _, err := os.Stat(%q); err == nil { panic(\"boom\") } } }()", now))
	writeFile(t, now, "")
	for !strings.Contains(n.read(n.stderr), "panic: boom") {
		time.Sleep(time.Millisecond)
	}
	n.late.Load().at = time.Now().Add(time.Minute) // however slow this machine is
	if _, err := n.try("ran := true", time.Minute); err == nil || !strings.Contains(err.Message, "boom") || n.run("ran") != "true" {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptedLaunchTellsItsLoopAndRunsDeferredCalls(t *testing.T) {
	const launch = "gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}.Launch(func(gpu.Thread) { out[0] = 1; fmt.Print(`said`); for i := 5; i > 0; i |= 1 {} })"
	for _, code := range []string{launch, "go func() { " + launch + " }()\nselect {}"} {
		n := newNotebook(t)
		n.run("out, cleaned := []int{0}, 0")
		var err *Error
		for limit := 100 * time.Millisecond; err == nil || !strings.Contains(err.Message, "loop") && limit < time.Minute; limit *= 4 {
			_, err = n.try("cleaned = 0\ndefer func() { recover(); cleaned++ }()\n"+code, limit)
		}
		if got := n.run("fmt.Sprint(out, cleaned)"); err.Name != "Interrupted" || !strings.Contains(err.Message, "had i = 5") || got != "[0] 1" || !strings.Contains(n.read(n.stdout), "said") {
			t.Errorf("got %s: %v; then %s", err.Name, err, got)
		}
	}
}

func TestAnInterruptStopsAnEarlierCellsLaunchThatIsInItsWay(t *testing.T) {
	n := newNotebook(t)
	n.run("config := gpu.Config{Grid: 1, Block: 1, Device: gpu.T4}\ngo func() { config.Launch(func(gpu.Thread) { for i := 5; i > 0; i |= 1 {} }) }()")
	for !strings.Contains(n.read(n.stderr), "had i = 5") {
		if _, err := n.try("config.Launch(func(gpu.Thread) {})", 1500*time.Millisecond); err != nil && err.Name != "Interrupted" {
			t.Fatal(err)
		}
	}
	n.run("config.Launch(func(gpu.Thread) {})")
}

func TestACellThatIsInterruptedAlreadyDoesNotBegin(t *testing.T) {
	n := newNotebook(t)
	if _, err := n.try("fmt.Print(1)", 0); err == nil || err.Name != "Interrupted" || n.read(n.stdout) != "" {
		t.Errorf("got %v after %q", err, n.read(n.stdout))
	}
}

func TestStandardInputComesFromTheFrontEnd(t *testing.T) {
	n := newNotebook(t)
	n.typed = []string{"3 4", "Ada", "a line", "more"}
	n.run("var a, b int\nvar name string\nfmt.Scan(&a, &b)\nfmt.Scanln(&name)\nlines := bufio.NewScanner(os.Stdin)\nlines.Scan()")
	got := n.run("first := lines.Text()\nrest, _ := io.ReadAll(os.Stdin)\nfmt.Sprint(a+b, name, first, string(rest))")
	if want := "7Adaa linemore\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEvaluateTakesOnlyAnExpression(t *testing.T) {
	n := newNotebook(t)
	n.run("x := 20")
	if content, err := n.Evaluate(t.Context(), "x + 1"); err != nil || content.Text != "21" {
		t.Errorf("got %v, %v", content, err)
	}
	for _, code := range []string{"y := 1", "nope", "1 / (x - 20)"} {
		if _, err := n.Evaluate(t.Context(), code); err == nil {
			t.Errorf("%q gave no error", code)
		}
	}
}

func TestInvisibleCharactersAreSpaceOutsideStrings(t *testing.T) {
	n := newNotebook(t)
	if got := n.run("\ufeffx\u00a0:=\u200b 1\r\nif x > 0 {\r\n\u00a0\u00a0x++\u00a0\r\n}\rfmt.Sprint(x, \"\u00a0\", `a\r\nb`)"); got != "2\u00a0a\nb" {
		t.Errorf("got %q", got)
	}
	if _, err := n.try("\ufeffx = 1\r\n\u00a0nope\r\n", time.Minute); err == nil || !strings.HasPrefix(err.Message, "In[2]:2:2: undefined") {
		t.Errorf("got %v", err)
	}
}

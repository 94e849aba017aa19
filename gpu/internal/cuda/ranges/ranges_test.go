package ranges

import (
	"strings"
	"testing"

	"warpbook/gpu/internal/bind"
	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/record"
)

// launcher returns jobs of some blocks of 16×16, with i and j the thread's column and
// row, and an array a of n×n elements.
func launcher(t *testing.T, body string) func(blocks, n, length int) *job.Job {
	t.Helper()
	program, closure, err := gofront.Source(`
func inside(x, n int) bool { return x >= 0 && x < n }
func at(row, col, n int) int { return row*n + col }
func k(t gpu.Thread, n int, a []int32) {
	i, j := t.Global().X, t.Global().Y
	_, _ = i, j
	`+body+"\n}", "k")
	if err != nil {
		t.Fatal(err)
	}
	return func(blocks, n, length int) *job.Job {
		shape := record.Shape{Grid: record.Dim{X: blocks, Y: min(blocks, 7), Z: 1}, Block: record.Dim{X: 16, Y: 16, Z: 1}}
		j, err := bind.Job(bind.Source{Program: program, Closure: closure}, []any{n, make([]int32, length)}, shape)
		if err != nil {
			t.Fatal(err)
		}
		return j
	}
}

// unproven counts the checks and the polls that a kernel still needs.
func unproven(k *ir.Kernel, f *Facts) (checks, polls int) {
	for _, body := range k.Bodies() {
		ir.WalkExprs(body, func(e ir.Expr) {
			switch e.(type) {
			case *ir.Index, *ir.Reslice:
				if !f.Of(e, Safe) {
					checks++
				}
			}
		})
		ir.WalkStmts(body, func(s ir.Stmt) {
			if _, ok := s.(*ir.Loop); ok && !f.At(s, Safe) {
				polls++
			}
		})
	}
	return checks, polls
}

func TestChecksAndPollsGoOnlyWhereTheyAreNeedless(t *testing.T) {
	for _, test := range []struct {
		body          string
		checks, polls int
	}{
		{"if i < n && j < n { a[j*n+i] = 1 }", 0, 0},
		{"if i <= n && j < n { a[j*n+i] = 1 }", 1, 0},
		{"if i < n || j < n { a[j*n+i] = 1 }", 1, 0},
		{"if i >= n || j >= n { return }; a[at(j, i, n)] = 1", 0, 0},
		{"if inside(i-1, n) && inside(j+1, n) { a[(j+1)*n+i-1] = 1 }", 0, 0},
		{"if j < n { for k := range n { a[j*n+k] += a[k*n+j] } }", 0, 0},
		{"for k := 0; k < n; k += 16 { if j < n && k+t.ThreadIdx.X < n { a[j*n+k+t.ThreadIdx.X] = 1 } }", 0, 0},
		{"k := i; if k+j < n { k++; a[n*n-n+k+j] = 1 }", 1, 0},
		{"if j < n { row := a[j*n : (j+1)*n]; for k := range row { row[k] = 1 } }", 0, 0},
		{"if i < n { p := i; for range n { a[p] = 1; p += n } }", 0, 0},
		{"if i < n { p := i; for range n { p += n; a[p] = 1 } }", 1, 0},
		{"for k := i; k < len(a); k += t.GridDim.X * t.BlockDim.X { a[k] = 1 }", 0, 0},
		{"s := gpu.Shared[int](t, 16); x := t.ThreadIdx.X; for d := 8; d > 0; d /= 2 { if x < d { s[x] += s[x+d] } }", 0, 0},
		{"a[a[0]] = a[uint8(a[1])]", 1, 0},
		{"a[uint64(a[0])%7] = a[int(a[0])%7]", 1, 0},
		{"if k := uint64(a[0]); k > 5 && k-6 < 3 { a[k] = 1 }", 1, 0},
		{"if k := i<<62 + 1; k < n { a[k] = 1 }", 1, 0},
		{"k := 0; p := &k; *p = n * n; a[k] = 1", 1, 0},
		{"k := 0; move := func() { k = -1 }; move(); a[k] = 1", 1, 0},
		{"for k := int32(0); k < a[0]; k++ {}", 0, 1},
		{"for k := uint8(0); k < 255; k += 2 {}", 0, 1},
		{"for k := 0; k < n; { if a[0] == 0 { continue }; k++ }", 0, 1},
		{"for k := 0; k < n; k++ { if a[0] == 0 { k-- } }", 0, 1},
		{"for k := 0; k < n; k *= 2 {}", 0, 1},
		{"for range n { for range n { for range n { a[0]++ } } }", 0, 1},
	} {
		j := launcher(t, test.body)(7, 100, 100*100)
		if checks, polls := unproven(j.Kernel, Prepare(j.Kernel).For(j)); checks != test.checks || polls != test.polls {
			t.Errorf("%s: %d checks and %d polls, want %d and %d", test.body, checks, polls, test.checks, test.polls)
		}
	}
}

func TestALaunchCoversCodeOnlyIfEveryProofStillHolds(t *testing.T) {
	launch := launcher(t, "if i < n { for k := range n { a[i] += int32(k * n * n) } }")
	first := launch(7, 100, 100)
	k := Prepare(first.Kernel)
	assumed := k.Assume(k.Always(first), k.For(first))
	for _, test := range []struct {
		why               string
		blocks, n, length int
		want              bool
	}{
		{"larger data, whose products overflow", 300, 4000, 4000, true},
		{"no data", 1, 0, 0, true},
		{"a short array", 7, 100, 99, false},
		{"a long loop", 7, 1 << 20, 1 << 20, false},
		{"an index past 32 bits", 1 << 28, 100, 100, false},
	} {
		j := launch(test.blocks, test.n, test.length)
		if got := k.For(j).Cover(assumed); got != test.want {
			t.Errorf("%s: got %t", test.why, got)
		}
		if string(k.AppendKey(nil, j)) == string(k.AppendKey(nil, first)) {
			t.Errorf("%s: the key is the same", test.why)
		}
	}
}

func TestAKernelTooDeepToStudyKeepsEveryCheck(t *testing.T) {
	j := launcher(t, strings.Repeat("for range n {", 16)+"a[0]++"+strings.Repeat("}", 16))(1, 2, 1)
	f := Prepare(j.Kernel).For(j)
	if checks, polls := unproven(j.Kernel, f); checks != 1 || polls != 16 || f.Pace(f, 1).Period < 1 {
		t.Errorf("%d checks and %d polls at %+v", checks, polls, f.Pace(f, 1))
	}
}

func TestOnlyLongLaunchesWatchForAnInterrupt(t *testing.T) {
	launch := launcher(t, "for k := range n { a[0] += int32(k) }")
	for _, test := range []struct {
		blocks, n    int
		watch, whole bool
	}{{1000, 10, false, true}, {10000, 10000, true, true}, {1 << 30, 1, false, false}} {
		j := launch(test.blocks, test.n, 1)
		f := Prepare(j.Kernel).For(j)
		if pace := f.Pace(f, 1); pace.Watch != test.watch || f.Whole != test.whole {
			t.Errorf("%+v: %+v, whole %t", test, pace, f.Whole)
		}
	}
}

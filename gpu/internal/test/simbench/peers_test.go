package simbench

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"warpbook/internal/test/testenv"
)

var (
	//go:embed testdata/kernels.cl
	openCL []byte
	//go:embed testdata/numba_peer.py
	numbaPeer string
)

// peerSizes are threads that each peer gets through in seconds: Oclgrind's, then Numba's.
var peerSizes = map[string][2]int{
	"saxpy": {1 << 18, 1 << 13}, "reduce": {1 << 16, 1 << 10}, "matmul": {96 * 96, 32 * 32},
	"histogram": {1 << 18, 1 << 13}, "blur": {256 * 144, 64 * 36},
}

// work is a launch's threads, weighted so that sizes can be compared.
func work(name string, in *instance) float64 {
	if threads := float64(in.threads()); name == "matmul" {
		return threads * math.Sqrt(threads) / 256 // a thread's row is as long as the matrix is wide
	}
	return float64(in.threads())
}

// besidePeer compares checked launches at the standard size with a peer at a size that it can finish.
func besidePeer(b *testing.B, peer int, seconds func(b *testing.B, name string, in *instance) float64) {
	for _, w := range standard {
		b.Run(w.name, func(b *testing.B) {
			ours, theirs, k := w.make(w.threads), w.make(peerSizes[w.name][peer]), w.kernel(b)
			peerSpeed := work(w.name, theirs) / seconds(b, w.name, theirs)
			speed := work(w.name, ours) / medians(b, func() { ours.launch(k, false) })[0]
			b.ReportMetric(speed/1e6, "M-threads/s")
			b.ReportMetric(peerSpeed/1e6, "peer-M-threads/s")
			b.ReportMetric(speed/peerSpeed, "×faster")
		})
	}
}

func output(ctx context.Context, b *testing.B, program string, args ...string) string {
	out, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

// BenchmarkOclgrind takes off the time of a one-block launch, which is Oclgrind's start and its compiler.
func BenchmarkOclgrind(b *testing.B) {
	oclgrind := testenv.Need(b, "oclgrind-kernel")
	besidePeer(b, 0, func(b *testing.B, name string, in *instance) float64 {
		dir := b.TempDir()
		write := func(file string, data []byte) string {
			if err := os.WriteFile(filepath.Join(dir, file), data, 0o600); err != nil {
				b.Fatal(err)
			}
			return filepath.Join(dir, file)
		}
		source := write("kernels.cl", openCL)
		run := func(blocksX, blocksY int) float64 {
			spec := fmt.Sprintf("%s\n%s\n%d %d 1\n%d %d 1\n%s", source, name, blocksX*in.block.X, blocksY*in.block.Y, in.block.X, in.block.Y, oclgrindArgs(in))
			file, start := write("launch.sim", []byte(spec)), time.Now()
			if out := output(b.Context(), b, oclgrind, "--data-races", file); strings.TrimSpace(out) != "" {
				b.Fatalf("Oclgrind says:\n%.2000s", out)
			}
			return time.Since(start).Seconds()
		}
		run(1, 1)
		return run(in.grid.X, in.grid.Y) - run(1, 1)
	})
}

func oclgrindArgs(in *instance) string {
	var text strings.Builder
	for _, arg := range in.args {
		size, values := 4, fmt.Sprint(arg)
		switch arg := arg.(type) {
		case []float32:
			size = 4 * len(arg)
		case []int32:
			size = 4 * len(arg)
		case []uint8:
			size = len(arg)
		}
		fmt.Fprintf(&text, "<size=%d>\n%s\n", size, strings.Trim(values, "[]"))
	}
	return text.String()
}

func BenchmarkNumba(b *testing.B) {
	python := testenv.Python(b, "numba")
	b.Setenv("NUMBA_ENABLE_CUDASIM", "1")
	besidePeer(b, 1, func(b *testing.B, name string, in *instance) float64 {
		out := output(b.Context(), b, python, "-c", numbaPeer, name, strconv.Itoa(in.grid.X), strconv.Itoa(in.grid.Y))
		seconds, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
		if err != nil {
			b.Fatalf("Numba says:\n%s", out)
		}
		return seconds
	})
}

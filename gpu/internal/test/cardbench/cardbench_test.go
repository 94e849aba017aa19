package cardbench

import (
	"bytes"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"warpbook/gpu"
)

var (
	//go:embed testdata/kernels.go
	kernels string
	//go:embed testdata/reference.cu
	reference []byte
	//go:embed testdata/launch.py
	cupyLaunch string
)

const warmUps, repeats = 10, 31

func needCard(b *testing.B) *gpu.Device {
	b.Helper()
	card, err := gpu.Card()
	if err != nil {
		b.Skip(err)
	}
	return card
}

func compile(b *testing.B, source, name string) *gpu.Kernel {
	b.Helper()
	k, err := gpu.Compile(source, name)
	if err != nil {
		b.Fatal(err)
	}
	return k
}

func median(n int, measure func() time.Duration) time.Duration {
	times := make([]time.Duration, n)
	for i := range times {
		times[i] = measure()
	}
	slices.Sort(times)
	return times[n/2]
}

func noise(i int) uint32 {
	h := uint32(i) * 2654435761
	return (h ^ h>>15) * 2246822519 >> 24
}

func filled[T gpu.Number](n int, value func(i int) T) *gpu.Buffer[T] {
	host := make([]T, n)
	for i := range host {
		host[i] = value(i)
	}
	return gpu.ToDevice(host)
}

func floats(n int) *gpu.Buffer[float32] {
	return filled(n, func(i int) float32 { return float32(noise(i)) / 256 })
}

// result is a kernel's median time, and the sum of its output after all its launches.
type result struct{ milliseconds, sum float64 }

// workload launches a kernel as reference.cu does.
func workload[T gpu.Number](grid, block any, size int, inputs ...any) func(gpu.Config, *gpu.Kernel) result {
	return func(c gpu.Config, k *gpu.Kernel) (r result) {
		out := gpu.ToDevice(make([]T, size))
		defer out.Free()
		c.Grid, c.Block = grid, block
		launch := func() time.Duration { return c.Launch(k, append(slices.Clip(inputs), out)...).Elapsed }
		median(warmUps, launch)
		r.milliseconds = median(repeats, launch).Seconds() * 1e3
		for _, v := range out.ToHost() {
			r.sum += float64(v)
		}
		return r
	}
}

func runReference(b *testing.B) map[string]result {
	b.Helper()
	nvcc, err := exec.LookPath("nvcc")
	if err != nil {
		b.Skip(err)
	}
	program := filepath.Join(b.TempDir(), "reference")
	if err := os.WriteFile(program+".cu", reference, 0o600); err != nil {
		b.Fatal(err)
	}
	build := exec.Command(nvcc, "-O3", "-arch=native", fmt.Sprint("-DWARM_UPS=", warmUps), fmt.Sprint("-DREPEATS=", repeats), "-o", program, program+".cu")
	if log, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, log)
	}
	output, err := exec.Command(program).CombinedOutput()
	results := map[string]result{}
	for line := range bytes.Lines(output) {
		var name string
		var r result
		if err == nil {
			_, err = fmt.Sscan(string(line), &name, &r.milliseconds, &r.sum)
		}
		results[name] = r
	}
	if err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return results
}

func BenchmarkKernelsBesideCUDAC(b *testing.B) {
	card := needCard(b)
	b.Log(card.Name())
	references := runReference(b)
	const line, side, image, rows = 1 << 27, 2048, 8192, 1 << 22
	x, y := floats(line), floats(line)
	data := filled(2*line, func(i int) uint8 { return uint8(noise(i)) })
	starts := filled(rows+1, func(i int) int32 { return int32(16*i) + int32(noise(i)%16) })
	columns := filled(16*rows+16, func(i int) int32 { return int32(i/16+int(noise(i))) % rows })
	tile, matrix := gpu.Dim(16, 16), gpu.Dim(side/16, side/16)
	for _, w := range []struct {
		name string
		run  func(gpu.Config, *gpu.Kernel) result
	}{
		{"saxpy", workload[float32](line/256, 256, line, line, float32(3), x, y)},
		{"reduce", workload[float32](line/256, 256, line/256, line, x)},
		{"tiled", workload[float32](matrix, tile, side*side, side, x, y)},
		{"histogram", workload[int32](4096, 256, 256, 2*line, data)},
		{"blur", workload[uint8](gpu.Dim(image/16, image/16), tile, image*image, image, data)},
		{"matmul", workload[float32](matrix, tile, side*side, side, x, y)},
		{"sparse", workload[float32](rows/256, 256, rows, rows, starts, columns, x, y)},
		{"collatz", workload[int32](rows/256, 256, rows, rows)},
	} {
		b.Run(w.name, func(b *testing.B) {
			k, want := compile(b, kernels, w.name), references[w.name]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(want.milliseconds, "ms-CUDA-C")
			for label, fastMath := range map[string]bool{"FastMath": true, "exact": false} {
				var got result
				for range b.N {
					got = w.run(gpu.Config{Device: card, Unchecked: true, FastMath: fastMath}, k)
				}
				if !(math.Abs(got.sum-want.sum) <= 1e-6*want.sum) {
					b.Errorf("%s: the output sums to %v, and CUDA C's to %v", label, got.sum, want.sum)
				}
				b.ReportMetric(got.milliseconds, "ms-"+label)
				b.ReportMetric(got.milliseconds/want.milliseconds, "x-"+label)
			}
		})
	}
}

func BenchmarkLaunchBesideCuPy(b *testing.B) {
	c := gpu.Config{Grid: 1, Block: 32, Device: needCard(b), Unchecked: true}
	k, args := compile(b, kernels, "saxpy"), []any{32, float32(3), floats(32), floats(32), floats(32)}
	runtime.GC() // of what other benchmarks left, which would make every allocation touch a new page
	took := median(20000*b.N, func() time.Duration {
		start := time.Now()
		c.Launch(k, args...)
		return time.Since(start)
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds()*1e6, "µs")
	output, err := exec.Command("python3", "-c", cupyLaunch).Output()
	var cupy float64
	if err == nil {
		_, err = fmt.Sscan(string(output), &cupy)
	}
	if err != nil {
		b.Logf("CuPy did not run: %v", err)
		return
	}
	b.ReportMetric(cupy, "µs-CuPy")
}

// BenchmarkEditToResult times source that has never been seen, from its text to its output.
func BenchmarkEditToResult(b *testing.B) {
	card := needCard(b)
	const n = 64
	in, out := slices.Repeat([]float32{1}, n*n), make([]float32, n*n)
	edit := 0
	for _, unchecked := range []bool{false, true} {
		for _, name := range []string{"saxpy", "tiled", "matmul"} {
			b.Run(fmt.Sprintf("%s/unchecked=%t", name, unchecked), func(b *testing.B) {
				c, args := gpu.Config{Grid: gpu.Dim(n/16, n/16), Block: gpu.Dim(16, 16)}, []any{n, in, in, out}
				if name == "saxpy" {
					c, args = gpu.Config{Grid: n, Block: n}, []any{n * n, float32(n - 1), in, in, out}
				}
				c.Device, c.Unchecked = card, unchecked
				took := median(9*b.N, func() time.Duration {
					time.Sleep(200 * time.Millisecond) // as a person would, which lets background work end
					edit++
					source := strings.NewReplacer("] = sum\n", fmt.Sprintf("] = sum + %d\n", edit), "+ y[i]", fmt.Sprint("+ y[i] + ", edit)).Replace(kernels)
					start := time.Now()
					c.Launch(compile(b, source, name), args...)
					took := time.Since(start)
					if out[n] != float32(n+edit) {
						b.Fatalf("got %v, want %v", out[n], n+edit)
					}
					return took
				})
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took.Seconds()*1e3, "ms")
			})
		}
	}
}

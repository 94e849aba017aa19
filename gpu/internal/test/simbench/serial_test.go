package simbench

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"warpbook/gpu"
)

// medians runs each function in turn, round after round, so that a busy machine slows
// them alike, and returns their median times in seconds.
func medians(b *testing.B, funcs ...func()) []float64 {
	times := make([][]float64, len(funcs))
	for _, f := range funcs {
		f()
	}
	for b.Loop() {
		for i, f := range funcs {
			start := time.Now()
			f()
			times[i] = append(times[i], time.Since(start).Seconds())
		}
	}
	middle := make([]float64, len(funcs))
	for i, list := range times {
		slices.Sort(list)
		middle[i] = list[len(list)/2]
	}
	b.ReportMetric(0, "ns/op")
	return middle
}

func besideSerial(b *testing.B, workloads []workload) {
	var logChecked, logUnchecked, n float64
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			in, k := w.make(w.threads), w.kernel(b)
			t := medians(b, in.serial, func() { in.launch(k, false) }, func() { in.launch(k, true) })
			b.ReportMetric(t[0]*1e3, "serial-ms")
			b.ReportMetric(t[1]/t[0], "checked-×")
			b.ReportMetric(t[2]/t[0], "unchecked-×")
			logChecked, logUnchecked, n = logChecked+math.Log(t[1]/t[0]), logUnchecked+math.Log(t[2]/t[0]), n+1
		})
	}
	b.Run("geometric-mean", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(math.Exp(logChecked/n), "checked-×")
		b.ReportMetric(math.Exp(logUnchecked/n), "unchecked-×")
	})
}

func BenchmarkStandard(b *testing.B) { besideSerial(b, standard) }

func BenchmarkOthers(b *testing.B) { besideSerial(b, others) }

func BenchmarkScan(b *testing.B) { besideSerial(b, scans) }

// BenchmarkMillion includes asking for an owner, which is when regular owners are worked out.
func BenchmarkMillion(b *testing.B) {
	in, k := newSAXPY(1_000_000), standard[0].kernel(b)
	t := medians(b, in.serial, func() { in.launch(k, false).Owner(in.args[2], 1337) })
	b.ReportMetric(1/t[0], "serial-M/s")
	b.ReportMetric(1/t[1], "M-threads/s")
}

// BenchmarkTenfold gives the time of a unit of work at ten times the size, over that at the standard size.
func BenchmarkTenfold(b *testing.B) {
	for _, w := range standard {
		b.Run(w.name, func(b *testing.B) {
			small, large, k := w.make(w.threads), w.make(10*w.threads), w.kernel(b)
			growth := float64(large.threads()) / float64(small.threads())
			if w.name == "matmul" {
				growth = math.Pow(growth, 1.5) // each thread has a longer row to add up
			}
			t := medians(b, func() { small.launch(k, false) }, func() { large.launch(k, false) },
				func() { small.launch(k, true) }, func() { large.launch(k, true) })
			b.ReportMetric(t[1]/t[0]/growth, "checked-×")
			b.ReportMetric(t[3]/t[2]/growth, "unchecked-×")
		})
	}
}

// BenchmarkMemory gives all that a checked launch allocates beyond what an unchecked one
// does, garbage included, with nothing left in pools from before.
func BenchmarkMemory(b *testing.B) {
	for _, w := range slices.Concat(standard, others) {
		b.Run(w.name, func(b *testing.B) {
			in, k := w.make(w.threads), w.kernel(b)
			allocated := func(unchecked bool) float64 {
				var before, after runtime.MemStats
				runtime.GC()
				runtime.GC()
				runtime.ReadMemStats(&before)
				in.launch(k, unchecked)
				runtime.ReadMemStats(&after)
				return float64(after.TotalAlloc - before.TotalAlloc)
			}
			for b.Loop() {
				b.ReportMetric((allocated(false)-allocated(true))/float64(w.threads), "B/element")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkOneWarp(b *testing.B) {
	in, k := newSAXPY(32), standard[0].kernel(b)
	in.block = gpu.Dim(32)
	t := medians(b, in.serial, func() { in.launch(k, false) }, func() { in.launch(k, true) })
	b.ReportMetric(t[0]*1e6, "serial-µs")
	b.ReportMetric(t[1]*1e6, "checked-µs")
	b.ReportMetric(t[2]*1e6, "unchecked-µs")
}

package worker

import (
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	"warpbook/internal/run/memlimit"
)

// JupyterHub sets these for a user's server, and leaves enforcing them to others.
const (
	memoryVariable = "MEM_LIMIT"
	coresVariable  = "CPU_LIMIT"
)

const (
	minMemory      = 64 << 20
	memoryInterval = 50 * time.Millisecond
)

// applyLimits tells the Go runtime its limits, where the simulator reads them too. The
// remarks are about limits that could not be understood.
func applyLimits(crashReport io.Writer) (guard *memoryGuard, remarks []string) {
	if text := os.Getenv(coresVariable); text != "" {
		if cores, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && cores > 0 {
			runtime.GOMAXPROCS(int(min(math.Ceil(cores), float64(runtime.GOMAXPROCS(0)))))
		} else {
			remarks = append(remarks, fmt.Sprintf("%s=%q is ignored: it must be a number of cores, such as 2.", coresVariable, text))
		}
	}
	guard = &memoryGuard{report: crashReport, limit: math.MaxInt64}
	if size := machineMemory(); size > 0 {
		guard.limit, guard.origin = size/4*3, "three quarters of this machine's"
	}
	if text := os.Getenv(memoryVariable); text != "" {
		if size, ok := parseSize(text); !ok || size < minMemory {
			remarks = append(remarks, fmt.Sprintf("%s=%q is ignored: it must be a size of at least 64M, such as 2G.", memoryVariable, text))
		} else if size < guard.limit {
			guard.limit, guard.origin = size, "set by "+memoryVariable
		}
	}
	if guard.limit < math.MaxInt64 {
		memlimit.Set(guard.limit)
		go guard.watch()
	}
	return guard, remarks
}

// parseSize reads a number of bytes, with K, M, G or T for powers of 1024, as JupyterHub does.
func parseSize(text string) (int64, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	number := strings.TrimRight(text, "KMGTIB ")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(text[len(number):]), "B"), "I")
	power := 0
	if unit != "" {
		power = 1 + strings.Index("KMGT", unit)
	}
	value, err := strconv.ParseFloat(number, 64)
	size := math.Ldexp(value, 10*power)
	if err != nil || len(unit) > 1 || unit != "" && power == 0 || !(size >= 0 && size < math.MaxInt64) {
		return 0, false
	}
	return int64(size), true
}

// memoryGuard ends the process when it holds too much, which is kinder than leaving
// the operating system to pick a victim after minutes of swapping.
type memoryGuard struct {
	limit  int64
	origin string
	report io.Writer
}

func (g *memoryGuard) watch() {
	for range time.Tick(memoryInterval) {
		g.check()
	}
}

func (g *memoryGuard) check() {
	if memoryHeld() <= g.limit {
		return
	}
	debug.FreeOSMemory()
	if held := memoryHeld(); held > g.limit {
		die(g.report, fmt.Sprintf("out of memory: this notebook holds %d MiB and its limit is %d MiB (%s)", held>>20, g.limit>>20, g.origin))
	}
}

func memoryHeld() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

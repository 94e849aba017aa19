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

// JupyterHub sets this for a user's server, and leaves enforcing it to others.
const coresVariable = "CPU_LIMIT"

const memoryInterval = 50 * time.Millisecond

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
	limit, origin, remark := memlimit.SetFromEnvironment()
	if remark != "" {
		remarks = append(remarks, remark)
	}
	if guard = (&memoryGuard{limit, origin, crashReport}); limit < math.MaxInt64 {
		go guard.watch()
	}
	return guard, remarks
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

package gpu_test

import (
	"io"
	"strings"
	"sync"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
	"warpbook/internal/cell/host"
)

// inEachMode runs a test on each back end, with and without checks. The Config has no shape.
func inEachMode(t *testing.T, test func(t *testing.T, config gpu.Config)) {
	t.Helper()
	onEachBackEnd(t, gpu.T4, func(t *testing.T, device *gpu.Device) {
		t.Run("checked", func(t *testing.T) { test(t, gpu.Config{Device: device}) })
		t.Run("unchecked", func(t *testing.T) { test(t, gpu.Config{Device: device, Unchecked: true}) })
	})
}

var compiledCorpus sync.Map

// compileOnce lets all launches of a kernel share what the back ends make of it.
func compileOnce(t *testing.T, k corpus.Kernel) *gpu.Kernel {
	t.Helper()
	if kernel, ok := compiledCorpus.Load(k); ok {
		return kernel.(*gpu.Kernel)
	}
	kernel, err := gpu.Compile(k.Source, k.Name)
	if err != nil {
		t.Fatalf("%s: %v", k.Name, err)
	}
	compiledCorpus.Store(k, kernel)
	return kernel
}

// launchCleanly fails the test if a launch has an error or a warning, or is of the course and has a hint.
func launchCleanly(t *testing.T, config gpu.Config, k corpus.Kernel, args ...any) {
	t.Helper()
	run, err := config.Try(compileOnce(t, k), args...)
	if err != nil {
		t.Fatalf("%s: %v", k.Name, err)
	}
	if run.Checked == config.Unchecked {
		t.Fatalf("%s: Checked is %v", k.Name, run.Checked)
	}
	for _, f := range run.Findings {
		if f.Level > gpu.Hint || courseKernels()[k.Name] == k {
			t.Errorf("%s: %v", k.Name, f)
		}
	}
}

type printingNotebook struct {
	host.Standalone
	printed *strings.Builder
}

func (n printingNotebook) Stdout() io.Writer { return n.printed }

// printedBy returns what GPU threads print during a call.
func printedBy(launch func()) string {
	var printed strings.Builder
	defer host.Attach(printingNotebook{printed: &printed})()
	launch()
	return printed.String()
}

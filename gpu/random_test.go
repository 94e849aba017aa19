package gpu_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"warpbook/gpu"
	"warpbook/gpu/internal/test/corpus"
	"warpbook/gpu/internal/test/corpus/random"
	"warpbook/internal/test/testenv"
)

var (
	randomKernels = flag.Int("kernels", defaultKernels(), "how many random kernels to try")
	firstSeed     = flag.Int("seed", 0, "the seed of the first random kernel")
)

var randomInput = sync.OnceValue(random.Input)

func defaultKernels() int {
	if os.Getenv("CI") == "true" {
		return 200
	}
	return 20
}

func generateKernels() []random.Kernel {
	return tabulate(*randomKernels, func(i int) random.Kernel { return random.New(*firstSeed + i) })
}

// runRandom returns a kernel's out and totals.
func runRandom(t *testing.T, config gpu.Config, k random.Kernel) []uint64 {
	t.Helper()
	config.Grid, config.Block = gpu.Dim(k.Grid[0], k.Grid[1:]...), gpu.Dim(k.Block[0], k.Block[1:]...)
	out, totals := make([]uint64, random.Slots*k.Threads()), make([]uint64, random.Totals)
	run, _ := config.Try(compileOnce(t, corpus.Kernel{Source: k.Source(), Name: k.Name}), randomInput(), out, totals, k.N)
	for _, f := range run.Findings {
		if meant := k.MayFault && (f.Kind == gpu.OutOfRange || f.Kind == gpu.Fault); f.Level > gpu.Hint && !meant {
			t.Fatal(f)
		}
	}
	return append(out, totals...)
}

func expectRandom(t *testing.T, device *gpu.Device, k random.Kernel, want []uint64) {
	t.Helper()
	for _, unchecked := range []bool{false, true} {
		got := runRandom(t, gpu.Config{Device: device, Unchecked: unchecked}, k)
		for i := range got {
			if got[i] != want[i] {
				t.Fatalf("with Unchecked %v, grid %v, block %v and n = %d, word %d is %#x, want %#x\n%s",
					unchecked, k.Grid, k.Block, k.N, i, got[i], want[i], k.Source())
			}
		}
	}
}

// runAsGo builds and runs the kernels with the Go toolchain.
func runAsGo(t *testing.T, kernels []random.Kernel) []uint64 {
	t.Helper()
	if _, err := os.Stat("random_test.go"); err != nil {
		testenv.Missing(t, "the test is not running in the module, so it cannot build a program")
	}
	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(random.Reference(kernels)), 0o600); err != nil {
		t.Fatal(err)
	}
	input, _ := binary.Append(nil, binary.LittleEndian, random.Input())
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Need(t, "go"), "run", "-gcflags=-N -l", path)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	return tabulate(len(output)/8, func(i int) uint64 { return binary.LittleEndian.Uint64(output[8*i:]) })
}

func TestRandomKernelsAgreeWithCompiledGo(t *testing.T) {
	kernels := generateKernels()
	words := runAsGo(t, kernels)
	for _, k := range kernels {
		n := random.Slots*k.Threads() + random.Totals
		want := words[:n]
		words = words[n:]
		t.Run(k.Name, func(t *testing.T) { expectRandom(t, gpu.T4, k, want) })
	}
}

func TestRandomKernelsAgreeBetweenSimulatorAndCard(t *testing.T) {
	card, err := gpu.Card()
	if err != nil {
		t.Skip(err)
	}
	for _, k := range generateKernels() {
		t.Run(k.Name, func(t *testing.T) {
			t.Parallel()
			expectRandom(t, card, k, runRandom(t, gpu.Config{Device: gpu.T4}, k))
		})
	}
}

package cfront_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"warpbook/gpu/internal/cprogram"
	"warpbook/gpu/internal/cuda"
	"warpbook/gpu/internal/test/corpus/randomc"
	"warpbook/internal/run/device"
	"warpbook/internal/test/testenv"
)

func needCard(t testing.TB) *cprogram.Backend {
	t.Helper()
	card, err := cuda.Open()
	if err != nil {
		t.Skip(err)
	}
	return &cprogram.Backend{Device: card.Spec(), Card: card}
}

// byNvcc returns what nvcc's build of a program prints.
func byNvcc(t testing.TB, text string, flags ...string) string {
	t.Helper()
	nvcc, dir := testenv.Need(t, "nvcc"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "x.cu"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	build := exec.Command(nvcc, append(flags, "-std=c++17", "-w", "-arch=native", "x.cu")...)
	build.Dir = dir
	if log, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	out, err := exec.Command(filepath.Join(dir, "a.out")).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestNVRTCTakesTheDevicesPartOfAProgram(t *testing.T) {
	eachProgram(t, "kernels", func(t *testing.T, path, _ string) {
		kernels, err := lower(t.Context(), read(t, path))
		if err != nil {
			t.Fatal(err)
		}
		for _, k := range kernels {
			used, err := cuda.Compile(k.Unlaunched(), device.H100)
			if errors.Is(err, cuda.ErrNoCompiler) {
				testenv.Missing(t, "%v", err)
			}
			if (err != nil) != (k.IR.Name == "parent") || err == nil && used.Registers == 0 {
				t.Errorf("%s: %v, %v\n%s", k.IR.Name, used, err, k.Unlaunched().Call.Text().Source)
			}
		}
	})
}

func TestKernelsOnACardPrintWhatNvccsBuildsDo(t *testing.T) {
	card := needCard(t)
	eachProgram(t, "kernels", func(t *testing.T, path, want string) {
		if got := byNvcc(t, read(t, path), "-rdc=true"); got != want {
			t.Errorf("nvcc's build prints\n%s", got)
		}
		for _, l := range printsOn(t, card, read(t, path), want).Launches {
			if l.Record.OnCard == (l.Record.Kernel == "parent") {
				t.Errorf("%s: on the card is %v. %s", l.Record.Kernel, l.Record.OnCard, l.Record.WhyNotOnCard)
			}
		}
	})
}

func TestRandomKernelsAgreeWithNvccOnACard(t *testing.T) {
	needCard(t)
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := randomc.Device(seed, 25)
			want := byNvcc(t, text)
			printsOn(t, nil, text, want)
			printsOn(t, needCard(t), text, want)
		})
	}
}

// The grid is too large for the simulator to check, so the card meets what the kernel does.
const unchecked = `
__global__ void k(volatile int *v, long far, long rounds) {
	if (blockIdx.x + threadIdx.x > 0) return;
	for (long i = 0; i < rounds; i++) v[0] = v[0] + 1;
	v[far] = 7;
}
int main() {
	int *v, got = 0;
	cudaMalloc(&v, 4); cudaMemset(v, 0, 4);
	k<<<1 << 17, 1024>>>(v, %d, %d);
	printf("%%s", cudaGetErrorName(cudaMemcpy(&got, v, 4, cudaMemcpyDeviceToHost)));
	printf(" %%d", got);
}`

func TestACardWorksAfterACrashAndAnInterrupt(t *testing.T) {
	card := needCard(t)
	result, out, err := run(t.Context(), t, fmt.Sprintf(unchecked, 1<<40, 0), card)
	if err != nil || out != "cudaErrorIllegalAddress 0" || !result.Failed() || !strings.Contains(result.Findings[0].Summary, "the card stopped k") {
		t.Errorf("a crash gave %q, %v, %+v", out, err, result.Findings)
	}
	printsOn(t, card, fmt.Sprintf(unchecked, 0, 0), "cudaSuccess 7")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if _, _, err := run(ctx, t, fmt.Sprintf(unchecked, 0, 100_000_000), card); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an interrupt gave %v", err)
	}
	printsOn(t, card, fmt.Sprintf(unchecked, 0, 0), "cudaSuccess 7")
}

// BenchmarkCardBesideNvcc has one program time its kernels with events, built both ways.
func BenchmarkCardBesideNvcc(b *testing.B) {
	card, text := needCard(b), read(b, "testdata/timed.cu")
	theirs := strings.Fields(byNvcc(b, text, "-O2"))
	for b.Loop() {
		_, out, err := run(b.Context(), b, text, card)
		ours := strings.Fields(out)
		if err != nil || len(ours) != len(theirs) {
			b.Fatal(out, err)
		}
		for i := 0; i < len(ours); i += 2 {
			own, _ := strconv.ParseFloat(ours[i+1], 64)
			base, _ := strconv.ParseFloat(theirs[i+1], 64)
			b.ReportMetric(own/base, ours[i]+"-×nvcc")
			b.ReportMetric(1000*base, ours[i]+"-nvcc-µs")
		}
	}
}

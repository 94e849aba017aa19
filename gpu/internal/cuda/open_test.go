package cuda

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"warpbook/gpu/internal/cuda/dl"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

func TestAMachineWithoutTheDriverHasNoCard(t *testing.T) {
	if _, err := open(filepath.Join(t.TempDir(), "libcuda.so.1")); !errors.Is(err, ErrNoCard) {
		t.Errorf("got %v", err)
	}
}

func TestADriverThatLacksAFunctionIsTooOld(t *testing.T) {
	if _, err := dl.Open("libm.so.6"); err != nil {
		t.Skip(err)
	}
	if _, err := open("libm.so.6"); err == nil || errors.Is(err, ErrNoCard) || !strings.Contains(err.Error(), "update it") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnsuitableCompilerIsNamedWithItsRemedy(t *testing.T) {
	for _, test := range []struct {
		found       *compiler
		driverMajor int
		want        []string
	}{
		{nil, 13, []string{"was not found", "pip install 'nvidia-cuda-nvrtc-cu12>=12.8,<13'"}},
		{&compiler{major: 13}, 12, []string{"NVRTC 13.0 is newer than", "Update the driver", "cuda-nvrtc>=12.8,<13"}},
		{&compiler{major: 11, minor: 8}, 13, []string{"NVRTC 11.8 cannot compile for the RTX 5080", "cuda-nvrtc>=12.8,<13"}},
	} {
		err := noCompiler(test.found, device.RTX5080, test.driverMajor)
		for _, want := range test.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q lacks %q", err, want)
			}
		}
	}
}

func TestThorIsToldOfTheCompilerThatKnowsIt(t *testing.T) {
	err := noCompiler(&compiler{major: 12, minor: 9}, &device.Spec{Name: "Thor", Major: 11}, 13)
	if !strings.Contains(err.Error(), "pip install 'nvidia-cuda-nvrtc>=13.0,<14'") {
		t.Errorf("got %v", err)
	}
}

func TestUnderWSLTheDriverIsWindows(t *testing.T) {
	t.Setenv("WSL_DISTRO_NAME", "Ubuntu")
	if _, err := open("no-such-driver.so"); !errors.Is(err, ErrNoCard) || !strings.Contains(err.Error(), "belongs to Windows") {
		t.Errorf("got %v", err)
	}
}

func TestNVRTCIsFoundWhereToolkitsCondaAndPipPutIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("NVRTC is used on Linux only")
	}
	root := t.TempDir()
	t.Setenv("CUDA_HOME", root+"/toolkit")
	t.Setenv("VIRTUAL_ENV", root+"/venv")
	t.Setenv("PATH", root+"/conda/bin/:here/bin")
	t.Chdir(root)
	for path, want := range map[string]bool{
		"toolkit/lib64/libnvrtc.so.12": true,
		"conda/lib/libnvrtc.so.13":     true,
		"here/lib/libnvrtc.so.13":      false,

		"venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12": true,
		"conda/lib/python3.13/site-packages/nvidia/cu13/lib/libnvrtc.so.13":      true,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := slices.ContainsFunc(nvrtcCandidates(), func(c string) bool { return strings.HasSuffix(c, path) }); got != want {
			t.Errorf("%s is a candidate: %t", path, got)
		}
	}
}

func TestPiecesCoverAGridOnce(t *testing.T) {
	grid := record.Dim{X: 7, Y: 5, Z: 3}
	for _, most := range []int{1, 3, 7, 20, 35, 80, 1000} {
		launched := make([]int, grid.Count())
		for first, size := range pieces(grid, most) {
			if size.Count() > most {
				t.Errorf("a piece of %v is more than %d blocks", size, most)
			}
			for i := range size.Count() {
				at := size.Index(i)
				launched[grid.Number(record.Dim{X: first.X + at.X, Y: first.Y + at.Y, Z: first.Z + at.Z})]++
			}
		}
		if slices.Min(launched) != 1 || slices.Max(launched) != 1 {
			t.Errorf("in pieces of %d, blocks ran %v times", most, launched)
		}
	}
}

func TestTheOwnersBuildHasTheTimedBuildsBlocksPerSM(t *testing.T) {
	j := kernelOf(t, "func k(t gpu.Thread) {}")(line(1), line(256))
	for _, registers := range []int{16, 40, 72, 255} {
		want := device.H100.Occupancy(256, registers, 0).BlocksPerSM
		if got := device.H100.Occupancy(256, 32, sharedLike(device.H100, j, registers)).BlocksPerSM; got != want {
			t.Errorf("at %d registers: %d blocks, want %d", registers, got, want)
		}
	}
}

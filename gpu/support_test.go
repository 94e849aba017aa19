package gpu_test

import (
	"testing"

	"warpbook/gpu"
)

// mustCompile returns the kernel called k in some source.
func mustCompile(t testing.TB, source string) *gpu.Kernel {
	t.Helper()
	k, err := gpu.Compile(source, "k")
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// onEachBackEnd runs a test on a simulated device, and on the card if there is one.
func onEachBackEnd(t *testing.T, simulated *gpu.Device, test func(t *testing.T, d *gpu.Device)) {
	t.Run("simulator", func(t *testing.T) { test(t, simulated) })
	t.Run("card", func(t *testing.T) {
		card, err := gpu.Card()
		if err != nil {
			t.Skip(err)
		}
		test(t, card)
	})
}

// counting returns from, from+1 and so on.
func counting[T gpu.Number](n int, from T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = from + T(i)
	}
	return values
}

package sim

import (
	"errors"
	"slices"
	"testing"

	"warpbook/internal/run/buffer"
)

const halfSum = `func k(t gpu.Thread, in, out, total []int32) {
	i := t.Global().X
	out[i] += in[2*i]
	gpu.AtomicAdd(&total[0], in[2*i])
}`

func TestATrialCountsWhatItTouchesAndChangesNothing(t *testing.T) {
	const threads = 1 << 16
	in, out, total := slices.Repeat([]int32{1}, 2*threads), slices.Repeat([]int32{5}, threads+3), []int32{7}
	j := newJob(t, compiled(t, halfSum), shapeOf(threads/256, 1, 256, 1), in, out, total)
	first, err := Try(t.Context(), j, TrialOptions{})
	if err != nil || first.Coverage[0].Read != threads || len(first.Coverage[0].At) != 2 || first.Coverage[1].Written != threads {
		t.Fatalf("got %+v, %v", first, err)
	}
	if slices.Max(out) != 5 || total[0] != 7 {
		t.Errorf("it left %d and %d", slices.Max(out), total[0])
	}
	if part, err := Try(t.Context(), j, TrialOptions{Blocks: []int{3, 200}}); err != nil || part.Coverage[1].Written != 512 {
		t.Errorf("two blocks gave %+v, %v", part, err)
	}
	in[0] = 2
	if second, err := Try(t.Context(), j, TrialOptions{}); err != nil || second.Digest == first.Digest {
		t.Errorf("other results have the same digest, or %v", err)
	}
}

func TestAWrongLaunchKeepsItsInputsAndItsTrialEndsEarly(t *testing.T) {
	out := slices.Repeat([]int32{5}, 3)
	j := newJob(t, compiled(t, halfSum), shapeOf(1, 1, 4, 1), slices.Repeat([]int32{1}, 8), out, []int32{0})
	if _, err := Try(t.Context(), j, TrialOptions{}); !errors.Is(err, ErrMistaken) {
		t.Errorf("got %v", err)
	}
	before := append(buffer.Aligned(0), j.Memory[1].Host...)
	result, err := Run(t.Context(), j, Options{Checked: true})
	if err != nil || out[0] != 6 || !slices.Equal(result.Inputs[1], before) {
		t.Errorf("it left %v and kept %v, with %v", out, result.Inputs, err)
	}
}

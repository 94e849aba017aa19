package cfront_test

import (
	"fmt"
	"strings"
	"testing"

	"warpbook/gpu/internal/test/corpus/randomc"
	"warpbook/internal/run/record"
)

// askOfEachLaunch relies on Trace, Why and Steps failing where running again gives other results.
func askOfEachLaunch(t *testing.T, text string) {
	t.Helper()
	result, _, err := run(t.Context(), t, text, nil)
	if err != nil || len(result.Launches) == 0 {
		t.Fatalf("%v, with %d launches", err, len(result.Launches))
	}
	for _, launch := range result.Launches {
		l := launch.Record
		if l.Values == nil {
			continue
		}
		check := func(err error) {
			if err != nil && !strings.Contains(err.Error(), "order of the threads") && !strings.Contains(err.Error(), "too much work") {
				t.Errorf("%s: %v", l.Kernel, err)
			}
		}
		_, err := l.Values.Trace(t.Context(), record.Thread{})
		check(err)
		steps, err := l.Values.Steps(t.Context(), l.Grid.Count()-1)
		if check(err); err == nil && len(steps.Moves) > 0 {
			_, err = steps.After(t.Context(), len(steps.Moves))
			check(err)
		}
		for _, a := range l.Arrays {
			if a.Output && a.Len > 0 {
				_, err := l.Values.Why(t.Context(), a, a.Len/2)
				check(err)
				explainOwner(t, l, a)
			}
		}
	}
}

// explainOwner checks that the working for the first written element ends at that element.
func explainOwner(t *testing.T, l *record.Launch, a *record.Array) {
	if a.Memory.Owners == nil {
		return
	}
	for i, claim := range a.Claims(0, a.Len) {
		if !claim.Written() {
			continue
		}
		for _, w := range l.Values.Writes(a, []record.Write{{Element: i, Thread: l.Thread(claim.Number())}}) {
			if last := w.Working[len(w.Working)-1]; !strings.Contains(last, a.Name) || strings.Contains(last, "%!") {
				t.Errorf("%s: %s[%d] is explained as %q", l.Kernel, a.Name, i, w.Working)
			}
		}
		return
	}
}

func TestKernelsRunAgainWithTheSameResults(t *testing.T) {
	eachProgram(t, "kernels", func(t *testing.T, path, _ string) { askOfEachLaunch(t, read(t, path)) })
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { askOfEachLaunch(t, randomc.Device(seed, 10)) })
	}
}

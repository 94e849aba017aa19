// Package check judges GPU kernels, for exercises and homework.
//
// A check that fails fails the cell, with a message that says what is wrong and where.
// One that passes returns nothing and prints nothing, which is how nbgrader expects a
// test to behave. In a compiled program a failed check panics with an error.
//
// Checks of a [gpu.Run] go by its findings and counters, which come from the simulator
// even where a card ran the launch, and they fail if the launch was not checked.
// [Kernel] launches on the simulated T4, so its verdict is the same on every machine.
package check

import (
	"fmt"
	"strings"

	"warpbook/gpu"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

const failureName = "CheckFailed"

func fail(format string, args ...any) { host.Fail(failureName, format, args...) }

// checked returns the record of a launch whose findings and counters can be trusted.
func checked(run *gpu.Run) *record.Launch {
	if run == nil || record.Of(run) == nil {
		fail("there is no launch to check: pass the *gpu.Run that gpu.Launch or gpu.Try returned")
	}
	launch := record.Of(run)
	if launch.Refused {
		fail("the launch of %s was refused, so nothing ran%s", launch.Kernel, list(launch, record.Error))
	}
	if !launch.Checked {
		fail("the launch of %s was not checked, so it cannot pass. %s%s", launch.Kernel, launch.WhyUnchecked, list(launch, record.Error))
	}
	return launch
}

// list returns the findings of a level or worse, each on new lines.
func list(launch *record.Launch, least record.Level) string {
	var text strings.Builder
	for _, f := range launch.Findings {
		if f.Kind.Level() >= least {
			fmt.Fprintf(&text, "\n%s: %s", f.Kind.Level(), f.Message)
		}
	}
	return text.String()
}

// Clean checks that a launch has no error and no warning. Hints are allowed.
func Clean(run *gpu.Run) {
	launch := checked(run)
	if findings := list(launch, record.Warning); findings != "" {
		fail("the launch of %s is not clean%s", launch.Kernel, findings)
	}
}

// WrittenOnce checks that each element of a slice or gpu.Buffer was written by exactly
// one thread of the launch, with plain stores and not atomics. To check a part of a
// slice, pass that part.
func WrittenOnce(run *gpu.Run, array any) {
	launch := checked(run)
	view, err := launch.Find(array)
	if err != nil {
		fail("%v", err)
	}
	first, wrong := 0, 0
	for i, claim := range view.Claims(0, view.Len) {
		if !claim.Written() || claim&(record.Contested|record.Atomic) != 0 {
			if wrong++; wrong == 1 {
				first = i
			}
		}
	}
	if wrong == 0 {
		return
	}
	name, _ := elementName(launch, view, first)
	fail("%s %s; %s not written by exactly one thread (grid %s, block %s)",
		name, whoWrote(launch, view.Claim(first)), share(wrong, view.Len), launch.Grid.Size(), launch.Block.Size())
}

// elementName names element i of a view as the kernel would. If the view is only a part
// of the kernel's array, the index differs from i, which is reported as moved.
func elementName(launch *record.Launch, view *record.Array, i int) (name string, moved bool) {
	for _, array := range launch.Arrays {
		if array.Memory == view.Memory && array.Name == view.Name && array.ElemSize == view.ElemSize {
			if at := i + (view.Offset-array.Offset)/view.ElemSize; at >= 0 && at < array.Len {
				return fmt.Sprintf("%s[%d]", array.Name, at), at != i
			}
		}
	}
	return fmt.Sprintf("element %d", i), false
}

func whoWrote(launch *record.Launch, claim record.Claim) string {
	if !claim.Written() {
		return "was written by no thread"
	}
	thread := launch.FullName(launch.Thread(claim.Number()))
	switch {
	case claim&record.Contested != 0:
		return "was written by several threads, among them " + thread
	case claim&record.Atomic != 0:
		return "was updated with atomics, by " + thread + " and perhaps others"
	}
	return "was written by " + thread
}

// share writes "3 of 10 elements are".
func share(some, all int) string {
	switch {
	case all == 1:
		return "the only element is"
	case some == 1:
		return fmt.Sprintf("1 of %d elements is", all)
	}
	return fmt.Sprintf("%d of %d elements are", some, all)
}

package gpu

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"warpbook/gpu/internal/job"
	"warpbook/internal/cell/host"
	"warpbook/internal/run/record"
)

// Run is what a launch did.
type Run struct {
	Grid, Block Dim3
	Device      *Device
	// Idle threads made no global or shared access, no shuffle or vote, and printed
	// nothing. An Unchecked launch does not count them.
	Threads, Idle int
	// Checked says that Findings and Counters are complete.
	Checked   bool
	Findings  []Finding
	Counters  Counters
	Occupancy Occupancy
	// Registers and LocalBytes are per thread, and SharedBytes per block. On the
	// simulator the first two are estimated from the kernel's code: see [Run.Compiled].
	Registers, LocalBytes, SharedBytes int
	// Elapsed is the kernel's time on a card, without copies. It is 0 on the simulator.
	Elapsed time.Duration

	sealedRecord
	job  *job.Job // nil if the kernel or its arguments were refused
	text string   // the source of a kernel in CUDA C
}

type sealedRecord = record.Sealed

func newRun(launch *record.Launch, d *Device, j *job.Job) *Run {
	var work record.Work
	if launch.Profile != nil {
		work = launch.Profile.Work
	}
	r := &Run{
		Grid: Dim3(launch.Grid), Block: Dim3(launch.Block), Device: d,
		Threads: launch.Threads, Idle: launch.Idle, Checked: launch.Checked,
		Counters: countersOf(launch.Counters, work), Occupancy: Occupancy(launch.Occupancy),
		Registers: launch.Registers, LocalBytes: launch.LocalBytes, SharedBytes: launch.SharedBytes,
		Elapsed: launch.Elapsed, sealedRecord: record.Seal(launch), job: j,
	}
	for _, f := range launch.Findings {
		r.Findings = append(r.Findings, Finding{Kind(f.Kind), Level(f.Kind.Level()), f.Count, f.Message})
	}
	return r
}

func (r *Run) record() *record.Launch {
	if r == nil || record.Of(r) == nil {
		host.Fail("RunError", "that gpu.Run did not come from a launch")
	}
	return record.Of(r)
}

// Has reports whether the launch has a finding of the given kind.
func (r *Run) Has(kind Kind) bool {
	return slices.ContainsFunc(r.record().Findings, func(f record.Finding) bool { return Kind(f.Kind) == kind })
}

// Owner is the thread that wrote an element.
type Owner struct {
	Block, Thread Dim3 // its BlockIdx and ThreadIdx
	Warp, Lane    int
}

// String returns "block 5, thread 57 (warp 1, lane 25)".
func (o Owner) String() string {
	// The launch's shape is not known here, so an index shows the axes up to its last nonzero one.
	name := func(i Dim3) string { return record.Dim{X: 1, Y: i.Y + 1, Z: i.Z + 1}.Name(record.Dim(i)) }
	return fmt.Sprintf("block %s, thread %s (warp %d, lane %d)", name(o.Block), name(o.Thread), o.Warp, o.Lane)
}

// Owner returns the last thread to write an element of a slice or buffer, or of the
// array that the kernel knows by a name such as "out", and false if
// none did. Of threads that updated it with atomics, it names the highest. It fails the
// cell if the launch did not have that array, or recorded no owners.
func (r *Run) Owner(array any, index int) (Owner, bool) {
	launch, view := r.record(), r.find(array)
	if index < 0 || index >= view.Len {
		host.Fail("RunError", "%s has no element %d: its length is %d", view.Name, index, view.Len)
	}
	claim := view.Claim(index)
	if !claim.Written() {
		return Owner{}, false
	}
	t := launch.Thread(claim.Number())
	return Owner{Dim3(launch.Grid.Index(t.Block)), Dim3(launch.Block.Index(t.Thread)), t.Warp(), t.Lane()}, true
}

// Coverage counts the elements of an array. Contested ones are among the written, and
// had plain writes from several threads.
type Coverage struct{ Written, Unwritten, Contested int }

// Coverage counts which elements of a slice or buffer the launch wrote. It fails the
// cell if the launch did not have that array, or recorded no owners.
func (r *Run) Coverage(array any) Coverage { return Coverage(r.find(array).Coverage()) }

func (r *Run) find(array any) *record.Array {
	view, err := r.record().Find(array)
	failOn("RunError", err)
	return view
}

// String returns one line on the launch, and its findings.
func (r *Run) String() string {
	launch := r.record()
	lines := []string{fmt.Sprintf("%s: grid %s, block %s, %d threads on %s",
		launch.Kernel, launch.Grid.Size(), launch.Block.Size(), launch.Threads, launch.Device.Label())}
	for _, f := range r.Findings {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, "\n")
}

// Package replay runs part of a launch again, from the inputs that it had, on a slow
// interpreter of the IR that remembers where each value came from.
//
// It does not take the simulator's or a card's turns among warps and blocks. Where those can
// show, it runs the whole launch and compares what that leaves with what the launch left; if
// they differ, it shows no value that could depend on the order.
package replay

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
	"warpbook/internal/run/memlimit"
	"warpbook/internal/run/record"
)

// budget is the most bytes that the copies of all launches take together.
func budget() int { return int(min(64<<20, memlimit.Bytes()/16)) }

// overhead is what a launch counts as beside its copies, so that the list of them is bounded too.
const overhead = 4 << 10

// copies is a launch's allocations as they were before it, and after it those that it can change.
type copies struct {
	before, after [][]byte // nil once later launches have pushed them out
	bytes         []byte   // holds both
}

var store struct {
	sync.Mutex
	kept  []*copies // oldest first
	total int
}

// Launch is a launch that can be run again. It implements [record.Values].
type Launch struct {
	job    *job.Job
	record *record.Launch
	copies *copies
}

// Keep calls run, which runs the job, and notes in the record how to run it again, or why that cannot be done.
func Keep(ctx context.Context, j *job.Job, l *record.Launch, run func() error) error {
	size := 0
	for i := range j.Memory {
		if size += j.Memory[i].Size(); j.Memory[i].Use.Changes() {
			size += j.Memory[i].Size()
		}
	}
	if size+overhead > budget() {
		l.WhyNoValues = fmt.Sprintf("its arrays were not kept: they take %d MiB, with those that it writes counted twice, and the limit is %d MiB. Launch it on smaller data", (size+overhead-1)>>20+1, budget()>>20)
		return run()
	}
	c := &copies{before: make([][]byte, len(j.Memory)), after: make([][]byte, len(j.Memory)), bytes: makeRoom(size)}
	rest := c.bytes
	var outputs, inputs sync.WaitGroup // arrays that the launch only reads are copied while it runs
	defer inputs.Wait()
	save := func(into [][]byte, all bool) error {
		defer outputs.Wait()
		for i := range j.Memory {
			if changes := j.Memory[i].Use.Changes(); all || changes {
				data, err := j.Memory[i].Bytes()
				if err != nil {
					return err
				}
				if into[i], rest = rest[:len(data)], rest[len(data):]; changes {
					startCopy(&outputs, into[i], data)
				} else {
					startCopy(&inputs, into[i], data)
				}
			}
		}
		return nil
	}
	lost := save(c.before, true)
	if err := run(); err != nil {
		return err
	}
	if lost == nil {
		lost = save(c.after, false)
	}
	inputs.Wait()
	if lost != nil {
		l.WhyNoValues = "its arrays could not be kept: " + lost.Error()
	} else {
		kept := &Launch{j, l, c}
		kept.dropHarmlessUnread(ctx)
		store.Lock()
		defer store.Unlock()
		store.kept, store.total, l.Values = append(store.kept, c), store.total+cap(c.bytes)+overhead, kept
	}
	return nil
}

// Job returns the launch's job, on a copy of its inputs and without its printing.
func (l *Launch) Job() (*job.Job, error) {
	own, err := l.copies.pinned()
	if err != nil {
		return nil, err
	}
	j := *l.job
	j.Memory, j.Printf = slices.Clone(j.Memory), func(string, []uint64) []byte { return nil }
	for i, before := range own.before {
		j.Memory[i].Buffer, j.Memory[i].Host = nil, append(buffer.Aligned(len(before))[:0], before...)
	}
	return &j, nil
}

// startCopy gives each large piece of a copy to a goroutine.
func startCopy(group *sync.WaitGroup, to, from []byte) {
	const piece = 2 << 20
	whole := len(from) / piece * piece
	for at := 0; at < whole; at += piece {
		group.Go(func() { copy(to[at:], from[at:at+piece]) })
	}
	copy(to[whole:], from[whole:])
}

// makeRoom pushes out the oldest copies. It uses their memory again if it fits, since fresh pages cost more than the copying.
func makeRoom(size int) (room []byte) {
	store.Lock()
	defer store.Unlock()
	for len(store.kept) > 0 && store.total+max(size, cap(room))+overhead > budget() {
		oldest := store.kept[0]
		if n := cap(oldest.bytes); n >= size && n <= size+size/8 {
			room = oldest.bytes[:size]
		}
		store.kept, store.total = store.kept[1:], store.total-cap(oldest.bytes)-overhead
		*oldest = copies{}
	}
	if room == nil {
		room = make([]byte, size)
	}
	return room
}

// pinned returns a copy that no later launch can push out.
func (c *copies) pinned() (*copies, error) {
	store.Lock()
	defer store.Unlock()
	if c.before == nil {
		return nil, fmt.Errorf("the launch's inputs are no longer kept: the latest launches share %d MiB for theirs. Launch it again", budget()>>20)
	}
	own := &copies{before: slices.Clone(c.before), after: slices.Clone(c.after)}
	for i := range c.before {
		own.before[i], own.after[i] = slices.Clone(c.before[i]), slices.Clone(c.after[i])
	}
	return own, nil
}

package cudart

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"

	"warpbook/gpu/internal/ir"
)

// recentLaunches is how many different launches of each kernel are remembered, to be recognized again.
const recentLaunches = 8

// memo is a checked launch, with the state in which it left its memory.
type memo struct {
	Request
	outcome         Outcome
	inputs, outputs []state // what it only reads, and what it only writes
	printed         bool
}

type state struct {
	*block
	version int
}

func unchanged(states []state) bool {
	return !slices.ContainsFunc(states, func(s state) bool { return s.Freed || s.block.version != s.version })
}

func (m *memo) noteOutputs() {
	for i, s := range m.outputs {
		m.outputs[i].version = s.block.version
	}
}

// runOrRepeat spares a program that times a kernel by launching it again and again. With the same
// inputs a launch has the same findings, so it is not checked; and if its outputs are as it left
// them, it would change nothing, so it is not run.
func (r *Runtime) runOrRepeat(k *kernel, request Request, call site) Outcome {
	same := func(m *memo) bool {
		return m.Shape == request.Shape && m.SharedBytes == request.SharedBytes && m.SharedOptIn == request.SharedOptIn &&
			m.Reads == request.Reads && slices.EqualFunc(m.Args, request.Args, bytes.Equal)
	}
	if i := slices.IndexFunc(k.recent, same); i >= 0 {
		m := k.recent[i]
		if unchanged(m.inputs) && !slices.ContainsFunc(m.outputs, func(s state) bool { return s.Freed }) {
			if m.printed || m.outcome.Record.OnCard || !unchanged(m.outputs) {
				request.Unchecked = !slices.ContainsFunc(m.outputs, func(s state) bool { return s.withHost || s.buffer.Defined != nil })
				if again, _ := r.run(k, request, call); again.Record.OnCard {
					m.outcome.Time = again.Time
				}
				m.noteOutputs()
			}
			return m.outcome
		}
		k.recent = slices.Delete(k.recent, i, i+1)
	}
	m := &memo{Request: request}
	m.outcome, m.printed = r.run(k, request, call)
	if !m.outcome.Record.Checked || m.outcome.Children != nil {
		return m.outcome
	}
	for _, a := range m.outcome.Job.Memory {
		switch b := r.blocks[a.ID]; {
		case b == nil || a.Use == 0:
		case a.Use == ir.Writes:
			m.outputs = append(m.outputs, state{b, b.version})
		case a.Use.Changes():
			return m.outcome // it has changed its own input
		default:
			m.inputs = append(m.inputs, state{b, b.version})
		}
	}
	k.recent = append(k.recent[max(0, len(k.recent)+1-recentLaunches):], m)
	return m.outcome
}

// forecast is what a long program has been told.
type forecast struct {
	sync.Mutex
	told bool
	runs map[string]tally // by kernel
}

// predict says once how long the program will take, as soon as that is known to be long. A launch
// counts for all the rounds of its loop only once it has had to run twice.
func (r *Runtime) predict(c *caller, done, total int) {
	const (
		sample = time.Second
		long   = 10 * time.Second
	)
	f := &r.forecast
	f.Lock()
	defer f.Unlock()
	took := time.Since(c.start)
	if f.told || done == 0 || r.Clock.OnCard { // a check before a card has its own limit
		return
	}
	if done < total {
		if whole := time.Duration(float64(took) * float64(total) / float64(done)); took > sample && whole > long {
			f.told = true
			r.Notice(fmt.Sprintf("This launch of %s will take %s to simulate. Smaller data would be quicker.", c.kernel, about(whole)))
		}
		return
	}
	if c.counted {
		return
	}
	c.counted = true
	if f.runs == nil {
		f.runs = map[string]tally{}
	}
	t := f.runs[c.kernel]
	t.count, t.took = t.count+1, t.took+took
	f.runs[c.kernel] = t
	if t.count < 2 || t.took < sample {
		return
	}
	if rounds := r.RoundsLeft(); rounds*float64(t.took)/float64(t.count) > float64(long) {
		f.told = true
		r.Notice(fmt.Sprintf("%s is launched in a loop with about %.0f rounds to go, which at the rate so far will take %s to simulate. Fewer rounds or smaller data would be quicker.",
			c.kernel, rounds, about(time.Duration(min(1e18, rounds*float64(t.took)/float64(t.count))))))
	}
}

type tally struct {
	count int
	took  time.Duration
}

func about(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("about %d seconds", d.Round(5*time.Second)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("about %d minutes", d.Round(time.Minute)/time.Minute)
	}
	return fmt.Sprintf("about %d hours", d.Round(time.Hour)/time.Hour)
}

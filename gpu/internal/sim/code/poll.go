package code

import (
	"slices"

	"warpbook/gpu/internal/job"
)

// findPolls finds the loops that may be waiting on memory, and the arrays that they look
// at. The Repeat of each gets the registers that carry its progress from round to round.
func (l *lowering) findPolls(lives []life) {
	for _, loop := range l.Loops {
		loop.Barrier = slices.ContainsFunc(l.Code[loop.Head:loop.End], func(in Instr) bool { return in.Op == Barrier })
		for _, in := range l.deciding(loop, false) {
			if in.Op == Load {
				in.Site.EndsLoop = true
			}
			if in.Op == Atomic || in.Op == Load && (loop.Poll == nil || loop.Poll.Class == Read) {
				loop.Poll = in.Site
			}
		}
	}
	// What one loop stores may end another, or itself, so all are looked at until nothing is new.
	for grew := true; grew; {
		grew = false
		for _, loop := range l.Loops {
			if loop.Poll == nil {
				continue
			}
			for _, in := range l.deciding(loop, true) {
				if (in.Op == Load || in.Op == Atomic && in.Dst != 0) && l.poll(in.A) {
					grew = true
				}
				if (in.Op == Load || in.Op == Atomic && in.Dst != 0) && in.Site.Class.Atomic() {
					l.Waits, l.Watches = true, l.Watches || in.Site.Class == AtomicRead
					if loop.Poll.Class == Read {
						loop.Poll = in.Site
					}
				}
				if repeat := &l.Code[loop.End]; in.Dst != 0 && lives[in.Dst].from < loop.Head && !slices.Contains(repeat.Args, in.Dst) {
					repeat.Args, loop.Sizes = append(repeat.Args, in.Dst), append(loop.Sizes, in.Size)
				}
			}
		}
	}
}

// poll notes that a loop looks at the memory that a register points into, and reports whether that is new.
func (l *lowering) poll(base Reg) bool {
	in := l.regs[base].array
	switch {
	case l.PollsAnywhere || in != nil && slices.Contains(l.Polled, *in):
		return false
	case in == nil:
		l.PollsAnywhere = true
	default:
		l.Polled = append(l.Polled, *in)
	}
	return true
}

// deciding returns the instructions of a loop on which its end depends: a backward slice
// (Weiser, 1981). With stores,
// those include the writes to memory that some loop polls.
func (l *lowering) deciding(loop *Loop, stores bool) (list []*Instr) {
	body := l.Code[loop.Head:loop.End]
	needed, taken := map[Reg]bool{}, make([]bool, len(body))
	for grew := true; grew; {
		grew = false
		for i := len(body) - 1; i >= 0; i-- {
			in := &body[i]
			// A branch matters if it leaves the loop, or skips something that does matter.
			skipped := int(in.Target - loop.Head)
			branch := in.Op == Branch && (skipped > len(body) || slices.Contains(taken[i:skipped], true))
			if !taken[i] && (branch || steers(in) || in.Dst != 0 && needed[in.Dst] || stores && l.changesPolled(in)) {
				list, taken[i], grew = append(list, in), true, true
				in.Sources(func(r *Reg) { needed[*r] = true })
			}
		}
	}
	return list
}

// steers reports whether an instruction sends its lanes elsewhere, or makes them wait.
func steers(in *Instr) bool {
	return ops[in.Op].steers || in.Op == Print && in.Site.Fault == job.Panicked
}

func (l *lowering) changesPolled(in *Instr) bool {
	if in.Op != Store && in.Op != Atomic {
		return false
	}
	base := l.regs[in.A].array
	return l.PollsAnywhere || base == nil || slices.Contains(l.Polled, *base)
}

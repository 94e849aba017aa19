package code

import "slices"

// life is the instructions from a register's first value to its last use.
type life struct{ from, to int32 }

// allocate is linear scan (Poletto and Sarkar, 1999). It numbers the inputs first, and lets registers whose lives do not overlap
// share a number, which keeps the lanes of a whole block in the processor's cache.
// Only those of one size share: while some lanes wait, at a barrier for instance, others
// can run ahead into a later life, and must leave the waiting lanes' bytes alone.
func (l *lowering) allocate() {
	lives := l.lives()
	l.findSignals()
	l.findCopies()
	l.findPolls(lives)
	l.numberTurns()
	number := make([]Reg, len(l.regs))
	starting, ending := make([][]Reg, len(l.Code)), make([][]Reg, len(l.Code))
	for r, reg := range l.regs {
		if reg.input != nil {
			number[r] = Reg(len(l.Inputs))
			l.Inputs = append(l.Inputs, *reg.input)
		} else if life := lives[r]; life.from >= 0 {
			starting[life.from] = append(starting[life.from], Reg(r))
			ending[life.to] = append(ending[life.to], Reg(r))
		}
	}
	l.Registers = len(l.Inputs)
	sizes := make([]uint8, len(l.regs))
	for pc := range l.Code {
		sizes[l.Code[pc].Dst] = l.Code[pc].Size
	}
	var unused [9][]Reg // by size
	for pc := range l.Code {
		for _, r := range starting[pc] {
			if free := unused[sizes[r]]; len(free) > 0 {
				number[r], unused[sizes[r]] = free[len(free)-1], free[:len(free)-1]
			} else {
				number[r] = Reg(l.Registers)
				l.Registers++
			}
		}
		for _, r := range ending[pc] {
			unused[sizes[r]] = append(unused[sizes[r]], number[r])
		}
		in := &l.Code[pc]
		in.First, in.Until, in.Dst = lives[in.Dst].from == int32(pc), lives[in.Dst].to, number[in.Dst]
		in.Sources(func(r *Reg) { *r = number[*r] })
	}
	l.numberVariables(lives, number)
}

func (l *lowering) lives() []life {
	lives := slices.Repeat([]life{{-1, -1}}, len(l.regs))
	for pc := range l.Code {
		touch := func(r *Reg) {
			if lives[*r].from < 0 {
				lives[*r].from = int32(pc)
			}
			lives[*r].to = int32(pc)
		}
		l.Code[pc].Sources(touch)
		touch(&l.Code[pc].Dst)
	}
	// A life that crosses the edge of a loop takes in the whole loop: the next round needs a
	// value from before, and lanes that have left keep theirs while the others go round.
	for _, loop := range l.Loops {
		for r := range lives {
			life := &lives[r]
			if life.from <= loop.End && life.to >= loop.Head && (life.from < loop.Head || life.to > loop.End) {
				life.from, life.to = min(life.from, loop.Head-1), max(life.to, loop.End)
			}
		}
	}
	return lives
}

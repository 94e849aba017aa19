package code

// Whole is the struct that a load is part of.
type Whole struct {
	Before int64 // its bytes before the load
	Size   int64
}

// findCopies leaves a Whole only with the loads whose values are at most moved and stored. C
// programs copy structs of which they set only some members, such as a float4 with no w.
func (l *lowering) findCopies() {
	used := make([]bool, len(l.regs))
	movedFrom := map[Reg][]Reg{}
	for _, in := range l.Code {
		switch in.Op {
		case Move:
			movedFrom[in.Dst] = append(movedFrom[in.Dst], in.A)
			continue
		case Store:
			in.D = 0
		}
		in.Sources(func(r *Reg) { used[*r] = true })
	}
	var use func(Reg)
	use = func(r Reg) {
		from := movedFrom[r]
		delete(movedFrom, r)
		for _, r := range from {
			used[r] = true
			use(r)
		}
	}
	for r := range used {
		if used[r] {
			use(Reg(r))
		}
	}
	for _, in := range l.Code {
		if in.Op == Load && used[in.Dst] {
			in.Site.Copies = Whole{}
		}
	}
}

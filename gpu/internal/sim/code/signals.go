package code

import (
	"slices"

	"warpbook/gpu/internal/ir"
)

// Traits is what a program does that lets one thread see another's progress.
type Traits struct {
	Prints      bool // it has a print that is not a panic
	Fences      bool
	BlockFences bool
	Volatile    bool
	// Fetches says that it uses the result of an atomic, or waits on a volatile read, and
	// Signals that some such result decides a branch.
	Fetches, Signals bool
	// Waits says that a loop's end depends on such a result, and Watches that this is of a load.
	Waits, Watches bool
	// Updates says that it has a store with an Update.
	Updates bool
}

// Update is an atomic store that depends on an earlier atomic of the same thread. If both
// are to one location, the pair is a read-modify-write that is not indivisible.
type Update struct {
	Load *Site
	// Guarded says that the load only decides whether to store. Otherwise the stored value is made from it.
	Guarded bool
	// Op is the atomic that would do both in one step.
	Op ir.AtomicOp
}

// dependences follows values backwards through a program, ignoring the order of its instructions.
type dependences struct {
	*lowering
	writers [][]*Instr // by register
}

// slice returns the instructions that some registers' values come from, nearest first. It
// stops at memory or, if asked, goes on through the plain stores to that.
func (d dependences) slice(throughMemory bool, roots ...Reg) (list []*Instr) {
	seen, loaded := map[Reg]bool{0: true}, map[*Input]bool{}
	for ; len(roots) > 0; roots = roots[1:] {
		if seen[roots[0]] {
			continue
		}
		seen[roots[0]] = true
		for _, in := range d.writers[roots[0]] {
			if list = append(list, in); !in.Op.Addresses() {
				in.Sources(func(r *Reg) { roots = append(roots, *r) })
			} else if array := in.Site.array; throughMemory && in.Op == Load && array != nil && !loaded[array] {
				loaded[array] = true
				for i := range d.Code {
					if store := &d.Code[i]; store.Op == Store && store.Site.array == array {
						roots = append(roots, store.D)
					}
				}
			}
		}
	}
	return list
}

// findSignals sets the traits, and marks the reads by which one thread may learn of another.
// It comes before findPolls.
func (l *lowering) findSignals() {
	d := dependences{l, make([][]*Instr, len(l.regs))}
	var branches, exits []Reg
	for pc := range l.Code {
		in := &l.Code[pc]
		d.writers[in.Dst] = append(d.writers[in.Dst], in)
		l.Fences = l.Fences || in.Op == Fence
		l.BlockFences = l.BlockFences || in.Op == Fence && in.Site.Scope == ir.BlockScope
		l.Volatile = l.Volatile || in.Op.Addresses() && in.Site.Volatile
		l.Fetches = l.Fetches || in.Op == Atomic && in.Dst != 0
		if in.Op == Branch {
			branches = append(branches, in.A)
		}
	}
	if !l.Fetches && !l.Volatile {
		return
	}
	for _, loop := range l.Loops {
		for _, in := range l.deciding(loop, false) {
			if in.Op == Branch {
				exits = append(exits, in.A)
			}
		}
	}
	if l.Fences {
		exits = branches
	}
	// A volatile read is data, which must be ordered like any other, unless it is waited on.
	for _, in := range d.slice(true, exits...) {
		if in.Op == Load && in.Site.Volatile {
			in.Site.Class, l.Fetches = AtomicRead, true
		}
	}
	for _, in := range d.slice(true, branches...) {
		if in.Op.Addresses() && in.Site.Class.Atomic() {
			in.Site.Signal, l.Signals = true, true
		}
	}
	for pc := range l.Code {
		if in := &l.Code[pc]; in.Op == Atomic && in.Site.Overwrites {
			d.findUpdates(pc)
		}
	}
}

// findUpdates looks for the atomics that the atomic store at pc depends on.
func (d dependences) findUpdates(pc int) {
	store := &d.Code[pc]
	add := func(load *Instr, u Update) {
		a, b := load.Site.array, store.Site.array
		if (a == nil || b == nil || a == b) && !slices.ContainsFunc(store.Site.Updates, func(known Update) bool { return known.Load == load.Site }) {
			u.Load, load.Site.Remembered, d.Updates = load.Site, true, true
			store.Site.Updates = append(store.Site.Updates, u)
		}
	}
	for _, in := range d.slice(true, store.D) {
		if in.Op == Atomic {
			add(in, Update{Op: d.combiner(store.D, in)})
		}
	}
	for _, branch := range d.Code[:pc] {
		if branch.Op != Branch || int(branch.Target) <= pc {
			continue
		}
		for _, in := range d.slice(false, branch.A) {
			if in.Op == Atomic && in.Atomic == ir.AtomicLoad {
				add(in, Update{Guarded: true, Op: ir.AtomicCAS})
			}
		}
	}
}

var combiners = map[string]ir.AtomicOp{
	"add": ir.AtomicAdd, "fadd": ir.AtomicAdd, "sub": ir.AtomicAdd, "fsub": ir.AtomicAdd, "and": ir.AtomicAnd, "or": ir.AtomicOr, "xor": ir.AtomicXor,
	"min": ir.AtomicMin, "minU": ir.AtomicMin, "fmin": ir.AtomicMin, "max": ir.AtomicMax, "maxU": ir.AtomicMax, "fmax": ir.AtomicMax,
}

// combiner returns the atomic that makes a register's value from a load's, or AtomicCAS if there is none.
func (d dependences) combiner(r Reg, load *Instr) ir.AtomicOp {
	if len(d.writers[r]) != 1 {
		return ir.AtomicCAS
	}
	in := d.writers[r][0]
	if kept, _ := d.known(in.B); in.Op == Move || in.Op == Extend || in.Op == And && kept == 1<<32-1 {
		return d.combiner(in.A, load)
	}
	if in.Func != nil && in.A != in.B {
		op, ok := combiners[in.Func.Name]
		if subtracts := in.Func.Name == "sub" || in.Func.Name == "fsub"; ok && (in.A == load.Dst || in.B == load.Dst && !subtracts) {
			return op
		}
	}
	return ir.AtomicCAS
}

// numberTurns numbers the instructions after which other warps and blocks get a turn.
func (l *lowering) numberTurns() {
	for pc := range l.Code {
		in := &l.Code[pc]
		// In a kernel with fences, plain loads do too, so that a broken lock really loses updates.
		if in.Op == Atomic || in.Op == Fence || in.Op == Print || (in.Op == Load || in.Op == Store) && in.Site.Volatile || in.Op == Load && l.Fences && l.Fetches {
			l.Turns++
			in.Site.Turn = l.Turns
		}
	}
}

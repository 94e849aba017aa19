package report

import (
	"fmt"
	"slices"

	"warpbook/gpu/internal/evidence"
	"warpbook/gpu/internal/ir"
	"warpbook/internal/cell/source"
)

// cure is the kind of change that would most likely end a race.
type cure int

const (
	addBarrier   cure = iota // within a block
	secondLaunch             // across blocks
	useAtomic                // threads read and write one location
	ownElement               // threads only write one location
)

func (w wording) apart(i *evidence.Incident) bool {
	return w.Thread(i.First.Thread).Block != w.Thread(i.Second.Thread).Block
}

func (w wording) inOneWarp(i *evidence.Incident) bool {
	return !w.apart(i) && w.Thread(i.First.Thread).Warp() == w.Thread(i.Second.Thread).Warp()
}

func (w wording) cure(m mistake) cure {
	var collides, reads, apart bool
	for i := range m {
		race := &m[i]
		plain := !race.First.Atomic && !race.Second.Atomic
		writes := race.First.Writes && race.Second.Writes
		collides = collides || plain && writes && race.First.Pos == race.Second.Pos
		// What makes it an update is a read on the line of the write, or above it.
		above := race.First.Pos.File == race.Second.Pos.File && reader(race).Pos.Line <= writer(race).Pos.Line
		reads = reads || plain && !writes && above
		// In x += y the read and the write are at one place.
		collides = collides || plain && !writes && race.First.Pos == race.Second.Pos
		apart = apart || w.apart(race)
	}
	switch {
	case collides && reads:
		return useAtomic
	case collides:
		return ownElement
	case apart:
		return secondLaunch
	}
	return addBarrier
}

func (w wording) raceFix(m mistake, element, array string, locations int) string {
	cited := &m[0]
	a, b := writer(cited), reader(cited)
	oneLine, loop := a.Pos.WholeLine() == b.Pos.WholeLine(), w.loopAround(a.Pos, b.Pos)
	var fix string
	switch cure := w.cure(m); {
	case cure == useAtomic:
		if locations > 1 {
			element = array + "[…]"
		}
		fix = fmt.Sprintf("Threads read the same old value and overwrite each other's updates. Use %s(&%s, …), or %s or %s, "+
			"or give each thread its own element and combine them afterwards.", w.say.AtomicAdd, element, w.say.AtomicMin, w.say.AtomicMax)
		return fix + w.indexNote(cited, locations) + w.lockNote()
	case cure == ownElement:
		fix = fmt.Sprintf("Give each element of %s one writer. Check the index (a thread's place in the grid is %s), "+
			"or guard the write so that one thread makes it.", array, w.say.PlaceInGrid)
		return fix + w.indexNote(cited, locations) + w.lockNote()
	case cure == secondLaunch && (a.Atomic || b.Atomic):
		return fmt.Sprintf("An atomic is safe only against other atomics, and %s cannot order different blocks. "+
			"Set %s before the launch, and read it after the launch or in a second one. "+
			"During the launch, use the old value that an atomic returns, or %s.", w.say.Barrier, array, w.say.AtomicLoad)
	case cure == secondLaunch:
		return fmt.Sprintf("Threads of different blocks race here, and %s orders only the threads of one block. "+
			"Read from %s and write to a second array, or split the work into two launches.", w.say.Barrier, array) + w.waitNote(b) + w.lockNote()
	case oneLine && loop != nil:
		fix = "If threads read here what others write in the same round, read into a variable first, call " + w.say.Barrier + ", and then write."
		if !hasBarrier(loop) {
			fix = w.endOfRound(loop) + " " + fix
		}
	case oneLine:
		fix = fmt.Sprintf("This line reads elements of %s that other threads are changing. Write to a second array, "+
			"or read into a variable first, call %s, and then write.", array, w.say.Barrier)
	default:
		fix = w.barrierFix(cited)
	}
	if !slices.ContainsFunc(m, func(race evidence.Incident) bool { return !w.inOneWarp(&race) }) {
		fix += " Being in one warp can make the result look right, but CUDA does not promise that lanes stay in step: they need " + w.say.SyncWarp + " at least."
	}
	return fix + w.waitNote(b) + w.lockNote()
}

func (w wording) barrierFix(race *evidence.Incident) string {
	above, below := race.First.Pos, race.Second.Pos
	if above.Compare(below) > 0 {
		above, below = below, above
	}
	if above.File != below.File {
		return "Call " + w.say.Barrier + " between the two, where every thread of the block reaches it."
	}
	if since := race.Since; since.File == above.File && since.Line > above.Line && since.Line < below.Line {
		return fmt.Sprintf("The %s on line %d is not enough: the next round reaches line %d while other threads are still on line %d. "+
			"Call %[1]s after line %[4]d too.", w.say.Barrier, since.Line, above.Line, below.Line)
	}
	if loop := w.loopAround(above, below); loop != nil && !hasBarrier(loop) {
		return w.endOfRound(loop) + fmt.Sprintf(" If line %d uses what other threads did on line %d in the same round, it needs one between those lines too.",
			below.Line, above.Line)
	}
	return fmt.Sprintf("Call %s between line %d and line %d, where every thread of the block reaches it.", w.say.Barrier, above.Line, below.Line)
}

func (w wording) endOfRound(loop *ir.Loop) string {
	return fmt.Sprintf("Call %s at the end of each round of the loop on line %d, outside any if.", w.say.Barrier, loop.Pos.Line)
}

// indexNote guesses why two threads have one index. If all meet at one location, they are meant to.
func (w wording) indexNote(race *evidence.Incident, locations int) string {
	a, b := w.Thread(race.First.Thread), w.Thread(race.Second.Thread)
	threadA, threadB := w.Block.Index(a.Thread), w.Block.Index(b.Thread)
	ignored := func(index string) string {
		return fmt.Sprintf(" These two threads have the same %s and differ in %s: if each should have its own element, the index must use that too%s.",
			w.say.ThreadX, index, w.say.AsGlobalDoes)
	}
	switch {
	case locations <= 1:
	case threadA.X != threadB.X && (w.Block.Y > 1 || w.Grid.Y > 1):
		return " In two dimensions the index is y*width + x, and each axis needs its own guard: an x past the width runs into the next row."
	case threadA.X != threadB.X:
	case threadA.Y != threadB.Y:
		return ignored(w.say.ThreadY)
	case threadA.Z != threadB.Z:
		return ignored(w.say.ThreadZ)
	case w.loopAround(race.First.Pos, race.Second.Pos) != nil:
		return ignored(w.say.BlockIdx) + " A loop that strides over the grid steps by " + w.say.GridStride + "."
	default:
		return ignored(w.say.BlockIdx)
	}
	return ""
}

// waitNote is for a plain read in the condition of a loop.
func (w wording) waitNote(read evidence.Party) (note string) {
	for _, body := range w.Kernel.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			loop, ok := s.(*ir.Loop)
			if !ok || loop.Cond == nil || read.Atomic {
				return
			}
			ir.WalkExpr(loop.Cond, func(e ir.Expr) {
				index, isIndex := e.(*ir.Index)
				if pointee, isPointee := e.(*ir.Pointee); isIndex && index.Pos == read.Pos || isPointee && pointee.Pos == read.Pos {
					note = " If the loop is meant to wait for that write, both sides must be atomic: " + w.say.AtomicStore + " and " + w.say.AtomicLoad + "."
				}
			})
		})
	}
	return note
}

// lockNote is for kernels that look as if they guard data with a lock or a flag.
func (w wording) lockNote() string {
	var use ir.Use
	for _, param := range w.Kernel.Params {
		use |= param.Use
	}
	for _, s := range w.Kernel.Shared {
		use |= s.Use
	}
	if use&(ir.AtomicCAS.Use()|ir.AtomicSwap.Use()|ir.AtomicLoad.Use()) == 0 {
		return ""
	}
	return " A lock or a flag orders two accesses only if one thread calls " + w.say.Fence + " and then sets it atomically, and the other reads that value atomically and then calls " + w.say.Fence + "."
}

// loopAround returns the outermost loop that has both positions in it, or nil.
func (w wording) loopAround(a, b source.Pos) (found *ir.Loop) {
	for _, body := range w.Kernel.Bodies() {
		ir.WalkStmts(body, func(s ir.Stmt) {
			if loop, ok := s.(*ir.Loop); ok && found == nil && hasLine(loop, a) && hasLine(loop, b) {
				found = loop
			}
		})
	}
	return found
}

func hasLine(loop *ir.Loop, pos source.Pos) bool {
	return contains(loop, func(s ir.Stmt) bool { return s.Position().WholeLine() == pos.WholeLine() })
}

func hasBarrier(loop *ir.Loop) bool {
	return contains(loop, func(s ir.Stmt) bool {
		_, barrier := s.(*ir.Barrier)
		return barrier
	})
}

func contains(loop *ir.Loop, test func(ir.Stmt) bool) (found bool) {
	ir.WalkStmts(loop.Body, func(s ir.Stmt) { found = found || test(s) })
	return found
}

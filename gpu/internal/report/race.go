package report

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/gpu/internal/evidence"
	"warpbook/internal/record"
	"warpbook/internal/source"
)

// mistake is races that one change would cure, the lowest threads first.
type mistake []evidence.Incident

// groupRaces joins races on one array that have a line in common, and then those that
// the same missing barrier would order, on whichever arrays.
func (w wording) groupRaces(races []evidence.Incident) []mistake {
	mistakes := make([]mistake, len(races))
	for i := range races {
		mistakes[i] = mistake{races[i]}
	}
	mistakes = join(mistakes, func(a, b mistake) bool {
		return anyPair(a, b, func(x, y *evidence.Incident) bool { return sameArray(x, y) && shareLine(x, y) })
	})
	mistakes = join(mistakes, func(a, b mistake) bool {
		return w.cure(a) == addBarrier && w.cure(b) == addBarrier &&
			anyPair(a, b, func(x, y *evidence.Incident) bool { return x.Since == y.Since })
	})
	for _, m := range mistakes {
		slices.SortStableFunc(m, func(a, b evidence.Incident) int { return evidence.Order(&a, &b) })
	}
	return mistakes
}

func join(list []mistake, related func(a, b mistake) bool) []mistake {
	for i := 0; i < len(list); i++ {
		for other := i + 1; other < len(list); other++ {
			if related(list[i], list[other]) {
				list[i] = append(list[i], list[other]...)
				list, other = slices.Delete(list, other, other+1), i
			}
		}
	}
	return list
}

func anyPair(a, b mistake, test func(x, y *evidence.Incident) bool) bool {
	for i := range a {
		for k := range b {
			if test(&a[i], &b[k]) {
				return true
			}
		}
	}
	return false
}

func lines(i *evidence.Incident) []source.Pos {
	return []source.Pos{i.First.Pos.WholeLine(), i.Second.Pos.WholeLine()}
}

func shareLine(a, b *evidence.Incident) bool {
	return slices.ContainsFunc(lines(a), func(line source.Pos) bool { return slices.Contains(lines(b), line) })
}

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

func (w wording) cure(m mistake) cure {
	var collides, reads, apart bool
	for i := range m {
		race := &m[i]
		plain := !race.First.Atomic && !race.Second.Atomic
		writes := race.First.Writes && race.Second.Writes
		collides = collides || plain && writes && race.First.Pos == race.Second.Pos
		// What makes it an update is a read on the line of the write, or just above it.
		near := race.First.Pos.File == race.Second.Pos.File && reader(race).Pos.Line <= writer(race).Pos.Line
		reads = reads || plain && !writes && near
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

func writer(i *evidence.Incident) evidence.Party {
	if i.First.Writes && (!i.Second.Writes || i.First.Thread < i.Second.Thread) {
		return i.First
	}
	return i.Second
}

// reader returns the party that is not the writer, which may write too.
func reader(i *evidence.Incident) evidence.Party {
	if writer(i) == i.First {
		return i.Second
	}
	return i.First
}

func action(p evidence.Party) string {
	switch {
	case p.Atomic && p.Writes:
		return "updates atomically"
	case p.Atomic:
		return "reads atomically"
	case p.Writes:
		return "writes"
	}
	return "reads"
}

func doesIt(p evidence.Party) string {
	verb, how, _ := strings.Cut(action(p), " ")
	return strings.TrimSpace(verb + " it " + how)
}

func (w wording) race(m mistake) record.Finding {
	cited := &m[0]
	a, b := writer(cited), reader(cited)
	element, array := w.element(cited.Where, a)
	f := record.Finding{Kind: record.Race, Pos: a.Pos, Element: element, Sides: []record.Side{w.side(a, action(a)), w.side(b, action(b))}}
	arrays := []string{array}
	for i := range m {
		f.Count += m[i].Count
		if _, other := w.element(m[i].Where, writer(&m[i])); !slices.Contains(arrays, other) {
			arrays = append(arrays, other)
		}
	}
	f.Count = max(1, f.Count)
	name := element
	if alias, _ := w.element(cited.Where, b); alias != element {
		name += " (which is also " + alias + ")"
	}
	f.Summary = fmt.Sprintf("race on %s: %s %s and %s %s, with nothing to order the two.", name, w.who(a), doesIt(a), w.who(b), doesIt(b))
	if f.Count > 1 {
		f.Summary += fmt.Sprintf(" The same happens to %s of %s.", count(f.Count-1, "more element"), strings.Join(arrays, " and "))
	}
	f.Fix = w.raceFix(m, element, array)
	return f
}

func (w wording) raceFix(m mistake, element, array string) string {
	cited := &m[0]
	a, b := writer(cited), reader(cited)
	var fix string
	switch cure := w.cure(m); {
	case cure == useAtomic:
		return fmt.Sprintf("Threads read the same old value and overwrite each other's updates. Use gpu.AtomicAdd(&%s, …), or gpu.AtomicMin or gpu.AtomicMax, "+
			"or give each thread its own element and combine them afterwards.", element)
	case cure == ownElement:
		return fmt.Sprintf("Give each element of %s one writer. Check the index (a thread's place in the grid is t.BlockIdx.X*t.BlockDim.X + t.ThreadIdx.X), "+
			"or guard the write so that one thread makes it.", array)
	case cure == secondLaunch && (a.Atomic || b.Atomic):
		return fmt.Sprintf("An atomic is safe only against other atomics, and t.SyncThreads() cannot order different blocks. "+
			"Set %s before the launch, and read it after the launch or in a second one.", array)
	case cure == secondLaunch:
		return fmt.Sprintf("Threads of different blocks race here, and t.SyncThreads() orders only the threads of one block. "+
			"Read from %s and write to a second array, or split the work into two launches.", array)
	case a.Pos.WholeLine() == b.Pos.WholeLine():
		fix = "Call t.SyncThreads() after each round of this line. If threads read here what others write in the same round, " +
			"read into a variable first, call t.SyncThreads(), and then write."
	default:
		fix = w.barrierFix(cited)
	}
	if first, second := w.Thread(a.Thread), w.Thread(b.Thread); first.Warp() == second.Warp() {
		fix += " Being in one warp can make the result look right, but CUDA does not promise that lanes stay in step: they need t.SyncWarp at least."
	}
	return fix
}

func (w wording) barrierFix(race *evidence.Incident) string {
	above, below := race.First.Pos, race.Second.Pos
	if above.Compare(below) > 0 {
		above, below = below, above
	}
	since := race.Since
	if since.Valid() && since.File == above.File && since.File == below.File && since.Line > above.Line && since.Line < below.Line {
		return fmt.Sprintf("The t.SyncThreads() on line %d is not enough: the next round reaches line %d while other threads are still on line %d. "+
			"Call t.SyncThreads() after line %d too.", since.Line, above.Line, below.Line, below.Line)
	}
	if above.File != below.File {
		return "Call t.SyncThreads() between the two, where every thread of the block reaches it."
	}
	return fmt.Sprintf("Call t.SyncThreads() between line %d and line %d, where every thread of the block reaches it.", above.Line, below.Line)
}

func (w wording) sameValue(f *record.Finding, i *evidence.Incident) {
	a, b := writer(i), reader(i)
	f.Element, _ = w.element(i.Where, a)
	f.Kind, f.Pos, f.Sides = record.SameValueWrite, a.Pos, []record.Side{w.side(a, "writes"), w.side(b, "writes")}
	f.Summary = fmt.Sprintf("%s and %s both write the same value to %s%s, with nothing to order them. The result is right, but it is still a race, and wasted work.",
		w.who(a), w.who(b), f.Element, more(f.Count, "element"))
	f.Fix = "Let one thread write it, or use gpu.AtomicStore. If each thread should have its own element, check the index."
}

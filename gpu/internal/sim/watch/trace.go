package watch

import (
	"slices"

	"warpbook/gpu/internal/sim/code"
	"warpbook/gpu/internal/sim/lanes"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// Event is something that lanes do, for their timeline.
type Event uint8

// The events.
const (
	Ran      Event = iota // they start a line
	Waited                // they reach a barrier
	Blocked               // they wait in a warp operation
	Released              // they go on from either
	Exited
	repeated // followed by a count
	idled    // followed by the number of splits, and those
	cut
)

const (
	// shownRounds is how many rounds of a loop are recorded line by line: enough for a
	// tree reduction in the largest block.
	shownRounds = 10
	// maxTraceWords bounds the trace of one block.
	maxTraceWords = 8192
)

// Trace is the timeline of one group of lanes, packed. An event is one word with its
// kind, site and range of lanes, followed by the lanes' bits if the range has gaps.
type Trace struct {
	words  []uint64
	limit  int
	folded *code.Loop // the loop whose rounds are now only counted
	last   int        // where the last repeated event begins
	opened uint32     // the warps for which the rest of a folded round is recorded all the same
	splits []uint64   // two words each: the site and the warp; the lanes that tested and those that stayed
	split  []splitAt
}

// splitAt is the warps that have split at a site.
type splitAt struct {
	site  *code.Site
	warps uint32
}

// Reset starts the trace of one of so many groups in a block.
func (t *Trace) Reset(groups int) {
	t.words, t.limit, t.folded = t.words[:0], max(maxTraceWords/groups, 1024), nil
	t.opened, t.splits, t.split = 0, t.splits[:0], t.split[:0]
}

// Add records an event at an instruction. site may be nil for Released and Exited.
func (t *Trace) Add(event Event, pc int32, site *code.Site, m *lanes.Mask) {
	if event != Exited && t.isFolded(pc) {
		if t.opened != 0 {
			t.putIn(t.opened, event, site, m)
		}
		return
	}
	if event == Ran || event == Waited {
		t.folded = nil
	}
	t.put(event, site, m)
}

func (t *Trace) isFolded(pc int32) bool {
	return t.folded != nil && pc >= t.folded.Head && pc <= t.folded.End
}

// Split records that some lanes stay at a branch and others leave, for the warps that do so there for the first time.
func (t *Trace) Split(pc int32, site *code.Site, stay, leave *lanes.Mask) {
	at := slices.IndexFunc(t.split, func(s splitAt) bool { return s.site == site })
	if at < 0 {
		at, t.split = len(t.split), append(t.split, splitAt{site: site})
	}
	var fresh uint32
	for w, stayed := range stay.Warps() {
		if left := leave.Warp(w); left != 0 && t.split[at].warps>>w&1 == 0 {
			fresh |= 1 << w
			t.splits = append(t.splits, uint64(site.ID)<<32|uint64(w), uint64(stayed|left)<<32|uint64(stayed))
		}
	}
	if t.split[at].warps |= fresh; fresh&^t.opened != 0 && t.isFolded(pc) {
		tested := *stay
		tested.Or(&leave.Bits)
		tested.Measure(len(tested.Bits))
		t.putIn(fresh&^t.opened, Ran, site, &tested)
		t.opened |= fresh
	}
}

// putIn records an event for the lanes of some warps.
func (t *Trace) putIn(warps uint32, event Event, site *code.Site, m *lanes.Mask) {
	var some lanes.Mask
	for w, active := range m.Warps() {
		some.SetWarp(w, active*(warps>>w&1))
	}
	if some.Measure(lanes.Words(m.Hi)); some.Count > 0 {
		t.put(event, site, &some)
	}
}

// Round records that lanes begin a round of a loop, counted from 1.
func (t *Trace) Round(loop *code.Loop, round int, m *lanes.Mask) {
	if t.opened != 0 {
		for w := range m.Warps() {
			t.opened &^= 1 << w
		}
	}
	if round <= shownRounds || t.folded != nil && t.folded != loop && loop.Head >= t.folded.Head && loop.End <= t.folded.End {
		return
	}
	n := len(t.words)
	if t.folded == loop && t.last == n-2 && n < t.limit && m.Dense() && t.words[t.last] == pack(repeated, loop.Site, m) {
		t.words[n-1]++ // the commonest case of what follows
		return
	}
	if !t.put(repeated, loop.Site, m) {
		return
	}
	if t.folded == loop && slices.Equal(t.words[t.last:n-1], t.words[n:]) {
		t.words = t.words[:n]
		t.words[n-1]++
		return
	}
	t.words, t.folded, t.last = append(t.words, 1), loop, n
}

// End records which lanes were idle.
func (t *Trace) End(idle *lanes.Mask) {
	if len(t.words) >= t.limit {
		t.words = append(t.words, uint64(cut))
	}
	t.limit = 1 << 30
	t.put(idled, nil, idle)
	t.words = append(append(t.words, uint64(len(t.splits))), t.splits...)
}

func pack(event Event, site *code.Site, m *lanes.Mask) uint64 {
	word := uint64(event) | uint64(m.Lo)<<4 | uint64(m.Hi)<<16
	if site != nil {
		word |= uint64(site.ID) << 32
	}
	return word
}

func (t *Trace) put(event Event, site *code.Site, m *lanes.Mask) bool {
	if len(t.words) >= t.limit {
		return false
	}
	word := pack(event, site, m)
	if m.Dense() {
		t.words = append(t.words, word)
	} else {
		t.words = append(append(t.words, word|8), m.Bits[m.Lo>>6:lanes.Words(m.Hi)]...)
	}
	return true
}

// unpack appends the warps of the group whose trace begins words, and returns the rest.
func unpack(warps []*record.Warp, words []uint64, sites []*code.Site, threads int) ([]*record.Warp, []uint64) {
	all := lanes.Range(0, threads)
	first := len(warps)
	for _, present := range all.Warps() {
		warps = append(warps, &record.Warp{Lanes: present})
	}
	var exited, waiting lanes.Bits
	for {
		word := words[0]
		words = words[1:]
		event, m := Event(word&7), lanes.Range(int(word>>4&0xfff), int(word>>16&0xfff))
		if word&8 != 0 {
			words = words[copy(m.Bits[m.Lo>>6:lanes.Words(m.Hi)], words):]
		}
		site := sites[word>>32]
		step := record.Step{Line: site.Pos.WholeLine(), Site: site.ID, Tests: site.Loops && event == Ran, Unfolded: site.Counted && event == Ran}
		switch event {
		case Exited:
			exited.Or(&m.Bits)
			continue
		case Released:
			waiting.AndNot(&m.Bits)
			continue
		case Blocked:
			waiting.Or(&m.Bits)
			continue
		case cut, idled:
			for w, warp := range warps[first:] {
				warp.Cut, warp.Idle = warp.Cut || event == cut && exited.Warp(w) != warp.Lanes, m.Warp(w)
			}
			if event == idled {
				return warps, unpackSplits(warps[first:], words, sites)
			}
		case Waited:
			step.Kind = record.Waited
		case repeated:
			step.Kind, step.Count, words = record.Repeated, int(words[0]), words[1:]
		}
		waiting.AndNot(&m.Bits)
		for w, active := range m.Warps() {
			step.Active, step.Exited, step.Waiting = active, exited.Warp(w), waiting.Warp(w)&^exited.Warp(w)
			addStep(warps[first+w], step)
		}
		if event == Waited {
			waiting.Or(&m.Bits)
		}
	}
}

func unpackSplits(warps []*record.Warp, words []uint64, sites []*code.Site) (rest []uint64) {
	for pair := range slices.Chunk(words[1:][:words[0]], 2) {
		warp := warps[uint32(pair[0])]
		warp.Splits = append(warp.Splits, record.Split{Line: sites[pair[0]>>32].Pos.WholeLine(), Tested: uint32(pair[1] >> 32), First: uint32(pair[1])})
	}
	return words[1+words[0]:]
}

// addStep joins rounds that differ only in other warps, and a loop's set-up with its first test.
func addStep(warp *record.Warp, step record.Step) {
	if n := len(warp.Steps); n > 0 && warp.Steps[n-1].Kind == step.Kind && warp.Steps[n-1].Active == step.Active {
		switch last := &warp.Steps[n-1]; {
		case step.Kind == record.Repeated && last.Site == step.Site:
			last.Count += step.Count
			return
		case step.Tests && !last.Tests && last.Line == step.Line && last.Site < step.Site:
			*last = step
			return
		}
	}
	warp.Steps = append(warp.Steps, step)
}

func unpackBlock(words []uint64, sites []*code.Site, blockThreads, groupLanes int) []*record.Warp {
	warps := make([]*record.Warp, 0, device.Warps(blockThreads))
	for first := 0; first < blockThreads; first += groupLanes {
		warps, words = unpack(warps, words, sites, min(groupLanes, blockThreads-first))
	}
	return warps
}

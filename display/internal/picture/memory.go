package picture

import (
	"cmp"
	"fmt"
	"slices"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

const (
	maxSites      = 40 // in the table
	maxDrawnSites = 4
)

// Memory draws the cost of each load and store against the ideal, and for the most
// wasteful ones how the lanes of a warp fall on sectors or banks.
func Memory(l *record.Launch) output.Content {
	const question = "What did each memory access cost?"
	switch {
	case l.Refused:
		return refused(l, question)
	case len(l.Sites) == 0 && !l.Checked:
		return page.Render(title(l, question), faultNote(l), page.Text("No sectors or bank conflicts were counted. "+l.WhyUnchecked))
	case len(l.Sites) == 0:
		return page.Render(title(l, question), faultNote(l),
			page.Text("The launch made no load or store, so it used 0 sectors and had 0 bank conflicts. Atomics are not counted."))
	}
	parts := page.Group{title(l, question), faultNote(l), memoryFacts(l.Counters), siteTable(l.Sites)}
	if !l.Checked {
		parts = append(parts, page.Note("These counts are of a part of the launch only. "+l.WhyUnchecked))
	}
	drawn := mostWasteful(l.Sites, maxDrawnSites)
	for _, site := range drawn {
		parts = append(parts, drawSite(l, site))
	}
	if len(drawn) < len(l.Sites) {
		parts = append(parts, page.Note(fmt.Sprintf("The %d most wasteful of %d accesses are drawn; the others are left out.", len(drawn), len(l.Sites))))
	}
	return page.Render(parts, page.Note("A request is one access by one warp. Global memory moves in 32-byte sectors. "+
		"Shared memory has 32 banks, and each gives one 4-byte word in a wavefront. Atomics are not counted."))
}

func memoryFacts(c record.Counters) page.Facts {
	global, shared := totals(c)
	var facts page.Facts
	if global.Requests > 0 {
		facts = append(facts, countFact(global.Requests, "global request"), page.Fact{
			Value: fmt.Sprint(global.Cost), Label: fmt.Sprintf("%s (ideal %d)", plural.Noun(global.Cost, "sector"), global.Ideal), Alert: global.Cost >= 2*global.Ideal,
		})
	}
	if shared.Requests > 0 {
		conflicts := countFact(shared.Cost-shared.Ideal, "bank conflict")
		conflicts.Alert = shared.Cost > shared.Ideal
		facts = append(facts, countFact(shared.Cost, "shared wavefront"), conflicts)
	}
	return facts
}

func totals(c record.Counters) (global, shared record.Traffic) {
	global, shared = c.GlobalLoad, c.SharedLoad
	global.Add(c.GlobalStore)
	shared.Add(c.SharedStore)
	return global, shared
}

// mostWasteful returns up to n of the sites, still in source order.
func mostWasteful(sites []record.Site, n int) []record.Site {
	order := make([]int, len(sites))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(sites[b].Cost-sites[b].Ideal, sites[a].Cost-sites[a].Ideal)
	})
	order = order[:min(n, len(order))]
	slices.Sort(order)
	chosen := make([]record.Site, len(order))
	for k, i := range order {
		chosen[k] = sites[i]
	}
	return chosen
}

func siteTable(sites []record.Site) page.Table {
	table := page.Table{Columns: []page.Column{
		{Name: "line"}, {Name: "access"}, {Name: "requests", Number: true}, {Name: "cost", Number: true},
		{Name: "ideal", Number: true}, {Name: "per request", Number: true}, {Name: "verdict"},
	}}
	for _, s := range mostWasteful(sites, maxSites) {
		var color page.Color
		if s.Cost > s.Ideal {
			color = page.Red
		}
		table.Add(color, lineName(s.Pos), access(s), fmt.Sprint(s.Requests), plural.Count(s.Cost, costUnit(s)), fmt.Sprint(s.Ideal),
			decimal(float64(s.Cost)/float64(max(1, s.Requests)), 2), verdict(s))
	}
	if len(sites) > maxSites {
		table.Add("", fmt.Sprintf("%d less wasteful accesses are left out", len(sites)-maxSites))
	}
	return table
}

// access writes "global load from x".
func access(s record.Site) string {
	space, verb := "global", " load from "
	if s.Shared {
		space = "shared"
	}
	if s.Store {
		verb = " store to "
	}
	return space + verb + clip(s.Array, 24)
}

func costUnit(s record.Site) string {
	if s.Shared {
		return "wavefront"
	}
	return "sector"
}

func verdict(s record.Site) string {
	ratio := decimal(float64(s.Cost)/float64(max(1, s.Ideal)), 2) + "× the ideal"
	switch {
	case s.Shared && s.Cost > s.Ideal:
		return plural.Count(s.Cost-s.Ideal, "bank conflict") + ": " + ratio
	case s.Shared:
		return "no bank conflicts"
	case s.Cost <= s.Ideal:
		return "coalesced"
	case s.Worst.Cost == s.Worst.Ideal: // the waste is in smaller requests, of which none is kept
		return ratio
	}
	switch pieces, aligned := contiguous(s.Worst); {
	case aligned > s.Worst.Ideal:
		return "uncoalesced: " + ratio
	case pieces > 1:
		return "in contiguous pieces, but misaligned: " + ratio
	}
	return "contiguous but misaligned: " + ratio
}

// contiguous counts the unbroken pieces of memory in a request, whichever lanes take them,
// and the sectors that they would cost if each began one.
func contiguous(r record.Request) (pieces, sectors int) {
	var offsets []int
	for _, lane := range lanesOf(r.Active) {
		offsets = append(offsets, r.Offsets[lane])
	}
	slices.Sort(offsets)
	offsets = slices.Compact(offsets)
	for piece := range runs(len(offsets), func(i int) int { return offsets[i] - i*r.Width }) {
		pieces, sectors = pieces+1, sectors+ceilDiv(piece.len()*r.Width, device.SectorBytes)
	}
	return pieces, sectors
}

// drawSite shows the costliest request of one load or store.
func drawSite(l *record.Launch, s record.Site) page.Part {
	r := s.Worst
	if r.Active == 0 {
		return nil
	}
	color := page.Sky
	if s.Cost > s.Ideal {
		color = page.Red
	}
	var drawing page.Part
	if s.Shared {
		drawing = drawBanks(r)
	} else {
		drawing = drawSectors(r)
	}
	against := ", which is the ideal,"
	if r.Cost > r.Ideal {
		against = fmt.Sprintf(" where %d would do,", r.Ideal)
	}
	return page.Group{
		page.Heading{
			Text: capitalize(access(s)),
			Remark: fmt.Sprintf("%s%s in the costliest request (block %s, warp %d)%s",
				plural.Count(r.Cost, costUnit(s)), against, blockName(l.Shape, r.Block), r.Warp, strideInWords(r)),
		},
		page.Source{quote(s.Pos, color, "")}, drawing,
	}
}

const unevenStride = -1 << 62

// laneStride is the distance in bytes from each active lane's address to the next one's.
func laneStride(r record.Request) int {
	var offsets []int
	for _, lane := range lanesOf(r.Active) {
		offsets = append(offsets, r.Offsets[lane])
	}
	if len(offsets) < 2 || !evenlySpaced(offsets) {
		return unevenStride
	}
	return offsets[1] - offsets[0]
}

func strideInWords(r record.Request) string {
	switch stride := laneStride(r); stride {
	case unevenStride:
		return ""
	case 0:
		return "; all lanes use one address"
	default:
		return "; lanes are " + plural.Count(max(stride, -stride), "byte") + " apart"
	}
}

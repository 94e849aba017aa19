package picture

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/record"
)

// MaxElements is the most elements that Owners spells out.
const MaxElements = 64

// maxListed is the longest array whose elements are each listed in words.
const maxListed = 64

// ownership is one array of a launch, seen by who wrote it.
type ownership struct {
	*record.Launch
	array  *record.Array
	name   string
	asked  []int // elements to spell out
	cover  record.Coverage
	atomic bool           // atomics updated some element
	read   bool           // readers were recorded, and there are some
	parted bool           // different threads wrote the parts of some element
	matrix matrix         // zero if the array is drawn as a line
	writes []record.Write // of the elements that are spelled out, as far as they can be explained
}

// Owners draws who wrote each element of an array that has owners. The elements, which
// must be in range, are spelled out with the kernel's index arithmetic. A shape has as many
// elements as the array, or is zero if the caller does not know it.
func Owners(l *record.Launch, array *record.Array, shape record.Dim, elements []int) output.Content {
	o := &ownership{Launch: l, array: array, name: clip(array.Name, 24), asked: elements, cover: array.Coverage()}
	parts := page.Group{title(l, "Who wrote each element of "+o.name+"?"), faultNote(l), o.facts()}
	if array.Len == 0 {
		return page.Render(parts, page.Text(o.name+" has no elements."), idleThreads(l))
	}
	if o.cover.Written == 0 {
		parts = append(parts, page.Text("No thread wrote to "+o.name+"."))
	}
	o.read = slices.ContainsFunc(array.Memory.Readers, func(readers []int) bool { return len(readers) > 0 })
	ranges := o.ranges()
	o.atomic, o.parted, o.writes = ranges.flags&record.Atomic != 0, ranges.flags&record.Parted != 0, o.explain(ranges)
	o.matrix = o.findMatrix(shape)
	switch {
	case o.matrix.width > 0 && (l.Threads > 16 || o.matrix.from == given):
		parts = append(parts, o.drawMatrix(ranges.lastWritten))
	case l.Threads <= maxArrows && array.Len <= maxArrows:
		parts = append(parts, o.arrows())
	default:
		parts = append(parts, o.strip(), o.table(ranges))
	}
	return page.Render(parts, o.stories(ranges), o.idle(), o.listing(ranges))
}

func (o *ownership) facts() page.Facts {
	facts := page.Facts{
		{Value: fmt.Sprint(o.cover.Written), Label: "of " + plural.Count(o.array.Len, "element") + " written"},
		{Value: fmt.Sprint(o.cover.Unwritten), Label: "unwritten", Alert: o.cover.Unwritten > 0 && o.cover.Written > 0},
	}
	if o.cover.Contested > 0 {
		facts = append(facts, page.Fact{Value: fmt.Sprint(o.cover.Contested), Label: "contested (written by several threads)", Alert: true})
	}
	if idleKnown(o.Launch) {
		facts = append(facts, page.Fact{Value: fmt.Sprint(o.Idle), Label: plural.Noun(o.Idle, "idle thread") + fmt.Sprint(" of ", o.Threads)})
	}
	return facts
}

// idle says where the idle threads are: for a matrix, in terms of its edges if they explain it.
func (o *ownership) idle() page.Part {
	m := o.matrix
	across, down := o.reach()
	if !m.direct || o.Idle == 0 || o.cover.Unwritten > 0 || o.Threads != across*down || o.Threads-o.Idle != m.width*m.height {
		return idleThreads(o.Launch)
	}
	var beyond []string
	if across > m.width {
		beyond = append(beyond, fmt.Sprint("x ≥ ", m.width))
	}
	if down > m.height {
		beyond = append(beyond, fmt.Sprint("y ≥ ", m.height))
	}
	return page.Heading{Text: plural.Count(o.Idle, "idle thread"), Remark: "those past the edge, whose global index has " + strings.Join(beyond, " or ")}
}

func (o *ownership) element(i int) string { return fmt.Sprintf("%s[%d]", o.name, i) }

// writer says who a claim names: "block 5, thread 57 (warp 1, lane 25)".
func writer(shape record.Shape, c record.Claim) string {
	if !c.Written() {
		return "unwritten"
	}
	name := shape.FullName(shape.Thread(c.Number()))
	switch {
	case c&record.Contested != 0:
		return name + ", the last of several writers"
	case c&record.Atomic != 0:
		return name + ", the highest thread to update it atomically"
	}
	return name
}

// writers says who wrote an element or, up to a number of them, who wrote each of its parts.
func writers(shape record.Shape, array *record.Array, i, most int) string {
	if claim := array.Claim(i); claim&record.Parted == 0 {
		return writer(shape, claim)
	}
	var names []string
	parts := array.Parts(i)
	for _, part := range parts[:min(len(parts), most)] {
		names = append(names, interval{part.Offset, part.Offset + part.Size}.named("byte")+" by "+writer(shape, part.Claim))
	}
	if len(parts) > most {
		names = append(names, "and "+plural.Count(len(parts)-most, "more part"))
	}
	return strings.Join(names, "; ")
}

// owners returns the different threads that own the parts of an element.
func (o *ownership) owners(i int) (numbers []int) {
	for _, part := range o.array.Parts(i) {
		numbers = append(numbers, part.Claim.Number())
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// readers says who read an element, or nothing if no reader of the array is known.
func (o *ownership) readers(i, most int) string {
	if !o.read {
		return ""
	}
	numbers, _ := o.array.Readers(i)
	if len(numbers) == 0 {
		return "read by no thread"
	}
	var blocks []string
	for r, block := range runs(len(numbers), func(i int) int { return o.Thread(numbers[i]).Block }) {
		if len(blocks) == most {
			blocks = append(blocks, "and "+plural.Count(len(numbers)-r.lo, "more thread"))
			break
		}
		threads := make([]int, r.len())
		for k, number := range numbers[r.lo:r.hi] {
			threads[k] = o.Thread(number).Thread
		}
		blocks = append(blocks, "block "+blockName(o.Shape, block)+", "+threadNames(o.Block, threads))
	}
	return "read by " + strings.Join(blocks, "; ")
}

// listing is the whole array in words: by element if it is short, and else by range.
func (o *ownership) listing(ranges digest) page.Part {
	if o.array.Len > maxListed {
		return page.Details{Summary: "Owners by range", Parts: page.Group{o.rangeTable(ranges)}}
	}
	table := page.Table{Columns: []page.Column{{Name: "element", Code: true}, {Name: "written by"}}}
	if o.read {
		table.Columns = append(table.Columns, page.Column{Name: "readers"})
	}
	for i := range o.array.Len {
		table.Add("", []string{o.element(i), writers(o.Shape, o.array, i, 4), o.readers(i, 4)}[:len(table.Columns)]...)
	}
	return page.Details{Summary: "Every element", Parts: page.Group{table}}
}

func (o *ownership) wasAsked(i int) bool { return slices.Contains(o.asked, i) }

// isLine reports whether a launch uses the x axis alone.
func isLine(s record.Shape) bool { return s.Grid.Y*s.Grid.Z*s.Block.Y*s.Block.Z == 1 }

func globalIndex(s record.Shape, c record.Claim) record.Dim {
	t := s.Thread(c.Number())
	block, thread := s.Grid.Index(t.Block), s.Block.Index(t.Thread)
	return record.Dim{X: block.X*s.Block.X + thread.X, Y: block.Y*s.Block.Y + thread.Y, Z: block.Z*s.Block.Z + thread.Z}
}

func blockName(s record.Shape, block int) string { return s.Grid.Name(s.Grid.Index(block)) }

// tight writes an index for a small box: "4,3".
func tight(size record.Dim, number int) string {
	return strings.ReplaceAll(strings.Trim(size.Name(size.Index(number)), "()"), " ", "")
}

// blockColor gives neighbouring blocks different colours, along every axis.
func blockColor(s record.Shape, block int) page.Color {
	index := s.Grid.Index(block)
	if s.Grid.Y == 1 {
		return page.Cycle(index.X + index.Z)
	}
	return tileColors[tileColor(index)]
}

var tileColors = [...]page.Color{page.Sky, page.Orange, page.Green, page.Yellow}

func tileColor(index record.Dim) int { return (index.X+index.Z)%2 + index.Y%2*2 }

// claimColor is the fill of an element.
func (o *ownership) claimColor(c record.Claim) page.Color {
	switch {
	case !c.Written():
		return ""
	case c&record.Contested != 0:
		return page.Red
	}
	return blockColor(o.Shape, o.Thread(c.Number()).Block)
}

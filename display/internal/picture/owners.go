package picture

import (
	"fmt"
	"slices"
	"strings"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/cell/output"
	"warpbook/internal/plural"
	"warpbook/internal/run/device"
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
	atomic bool   // atomics updated some element
	read   bool   // readers were recorded, and there are some
	matrix matrix // zero if the array is drawn as a line
}

// Owners draws who wrote each element of an array that has owners. The elements, which
// must be in range, are spelled out with their index arithmetic.
func Owners(l *record.Launch, array *record.Array, elements []int) output.Content {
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
	o.atomic, o.matrix = ranges.atomic, o.findMatrix(ranges)
	switch {
	case o.matrix.width > 0 && l.Threads > 16:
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

// stories spells out the elements that were asked for, or else one as an example.
func (o *ownership) stories(ranges digest) page.Part {
	elements, prefix := o.asked, ""
	if len(elements) == 0 && o.cover.Written > 0 {
		elements, prefix = []int{ranges.lastWritten}, "For example, "
	}
	var parts page.Group
	for _, i := range elements {
		claim := o.array.Claim(i)
		parts = append(parts,
			page.Heading{Text: prefix + o.element(i), Remark: writer(o.Shape, claim)},
			page.Code(o.arithmetic(i, claim)), page.Text(o.readers(i, 8)))
	}
	return parts
}

// arithmetic works out the owner's global index, and its warp and lane.
func (o *ownership) arithmetic(i int, c record.Claim) []string {
	if !c.Written() {
		return nil
	}
	t := o.Thread(c.Number())
	block, thread, global := o.Grid.Index(t.Block), o.Block.Index(t.Thread), globalIndex(o.Shape, c)
	axis := func(number, block, size, thread, global int) string {
		return fmt.Sprintf("%s = %d × %d + %d = %d", o.Language.Words().IndexAlong[number], block, size, thread, global)
	}
	lines := []string{axis(0, block.X, o.Block.X, thread.X, global.X)}
	if !isLine(o.Shape) {
		lines = append(lines, axis(1, block.Y, o.Block.Y, thread.Y, global.Y))
	}
	if o.Grid.Z*o.Block.Z > 1 {
		lines = append(lines, axis(2, block.Z, o.Block.Z, thread.Z, global.Z))
	}
	switch width := o.matrix.width; {
	case width > 0:
		lines = append(lines, fmt.Sprintf("row × width + column = %d × %d + %d = %d", i/width, width, i%width, i))
	case !isLine(o.Shape) || global.X == i:
	case i > global.X && (i-global.X)%o.Threads == 0:
		lines = append(lines, fmt.Sprintf("global index + rounds × threads = %d + %d × %d = %d", global.X, i/o.Threads, o.Threads, i))
	default:
		lines = append(lines, fmt.Sprintf("that is the thread's global index; the kernel sent it to element %d", i))
	}
	return append(lines, fmt.Sprintf("thread %s = warp %d × %d + lane %d", flatten(o.Block, thread), t.Warp(), device.WarpSize, t.Lane()))
}

// flatten writes how a thread gets its number in its block.
func flatten(block, thread record.Dim) string {
	switch number := block.Number(thread); {
	case block.Z > 1:
		return fmt.Sprintf("%s is number (%d × %d + %d) × %d + %d = %d", block.Name(thread), thread.Z, block.Y, thread.Y, block.X, thread.X, number)
	case block.Y > 1:
		return fmt.Sprintf("%s is number %d × %d + %d = %d", block.Name(thread), thread.Y, block.X, thread.X, number)
	}
	return block.Name(thread)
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
	for i, claim := range o.array.Claims(0, o.array.Len) {
		table.Add("", []string{o.element(i), writer(o.Shape, claim), o.readers(i, 4)}[:len(table.Columns)]...)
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

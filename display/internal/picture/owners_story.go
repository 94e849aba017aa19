package picture

import (
	"fmt"
	"slices"

	"warpbook/display/internal/picture/page"
	"warpbook/internal/run/device"
	"warpbook/internal/run/record"
)

// The stories of all elements together name so many parts, and work out the index of so many writers.
const maxParts, maxWorked = 256, 8

// told returns the elements to spell out: those that were asked for, or else one as an example.
func (o *ownership) told(ranges digest) []int {
	if len(o.asked) == 0 && o.cover.Written > 0 {
		return []int{ranges.lastWritten}
	}
	return o.asked
}

// explain runs again the owners of the elements that are spelled out, and one that shows the array's rows in any case.
func (o *ownership) explain(ranges digest) []record.Write {
	if o.Values == nil || o.cover.Written == 0 {
		return nil
	}
	var wanted []record.Write
	elements := o.told(ranges)
	for _, i := range append(slices.Clip(elements), ranges.lastWritten) {
		owners := o.owners(i)
		for _, number := range owners[:min(len(owners), max(1, maxWorked/len(elements)))] {
			if !slices.ContainsFunc(wanted, func(w record.Write) bool { return w.Element == i && w.Thread == o.Thread(number) }) {
				wanted = append(wanted, record.Write{Element: i, Thread: o.Thread(number)})
			}
		}
	}
	return o.Values.Writes(o.array, wanted)
}

func (o *ownership) stories(ranges digest) (parts page.Group) {
	elements, prefix, unexplained := o.told(ranges), "", false
	if len(o.asked) == 0 {
		prefix = "For example, "
	}
	for _, i := range elements {
		claim := o.array.Claim(i)
		parts = append(parts, page.Heading{Text: prefix + o.element(i) + o.matrix.place(i), Remark: writers(o.Shape, o.array, i, maxParts/len(elements))})
		worked := false
		for _, w := range o.writes {
			if w.Element != i {
				continue
			}
			line, working := quote(w.Pos, "", ""), w.Working
			if worked = true; claim&record.Parted != 0 {
				line.Remark = o.Name(w.Thread)
			}
			if len(elements) > maxWorked { // there is room only for the last line
				working = working[len(working)-1:]
			}
			parts = append(parts, page.Source{line}, clipAll(working), page.Code{o.lane(w.Thread)})
		}
		if !worked && claim.Written() && claim&record.Parted == 0 {
			parts = append(parts, o.globalIndex(claim), page.Code{o.lane(o.Thread(claim.Number()))})
		}
		unexplained = unexplained || !worked && claim.Written()
		parts = append(parts, page.Text(o.readers(i, 8)))
	}
	if unexplained {
		parts = append(parts, page.Note("The kernel's own index is not worked out where the launch's arrays are no longer kept, "+
			"where it is too much work to run again, or where it may depend on the order of the threads."))
	}
	return parts
}

func clipAll(lines []string) (code page.Code) {
	for _, line := range lines {
		code = append(code, clip(line, 2*maxQuoted))
	}
	return code
}

// globalIndex says where an owner is in the grid, which need not be how it chose its element.
func (o *ownership) globalIndex(c record.Claim) (lines page.Code) {
	t := o.Thread(c.Number())
	block, thread, global := o.Grid.Index(t.Block).Axes(), o.Block.Index(t.Thread).Axes(), globalIndex(o.Shape, c).Axes()
	for axis, size := range o.Block.Axes() {
		if axis == 0 || size*o.Grid.Axes()[axis] > 1 {
			lines = append(lines, fmt.Sprintf("the thread's place in the grid: %s = %d × %d + %d = %d",
				o.Language.Words().IndexAlong[axis], block[axis], size, thread[axis], global[axis]))
		}
	}
	return lines
}

// lane writes how a thread gets its number in its block, and from that its warp and lane.
func (o *ownership) lane(t record.Thread) string {
	block, index := o.Block, o.Block.Index(t.Thread)
	name := block.Name(index)
	switch {
	case block.Z > 1:
		name += fmt.Sprintf(" is number (%d × %d + %d) × %d + %d = %d", index.Z, block.Y, index.Y, block.X, index.X, t.Thread)
	case block.Y > 1:
		name += fmt.Sprintf(" is number %d × %d + %d = %d", index.Y, block.X, index.X, t.Thread)
	}
	return fmt.Sprintf("thread %s = warp %d × %d + lane %d", name, t.Warp(), device.WarpSize, t.Lane())
}

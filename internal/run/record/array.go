package record

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"warpbook/internal/run/buffer"
)

// Memory is one device allocation: a buffer, or the host slices that overlap each other.
type Memory struct {
	Buffer *buffer.Buffer
	Host   unsafe.Pointer // the first byte, if Buffer is nil
	Size   int
	Unit   int     // bytes per claim
	Owners *Owners // nil if not recorded
	// Readers has, for each unit, the sorted numbers of the threads that read it. It
	// is recorded for small arrays in small launches only, and is otherwise nil.
	Readers [][]int
	// Read is the first byte that was read and one past the last, if the launch asked for them.
	Read [2]int
}

// Array is a range of elements in a Memory.
type Array struct {
	Name          string // as the kernel calls it
	Output        bool   // the kernel has a store or an atomic that can change it
	Memory        *Memory
	Offset        int // bytes; a view that is larger than the Memory may start before it
	ElemSize, Len int
}

// Find returns the view of a slice or buffer that the launch had, in whole or in
// part, or of the array with a name, with its owners. The error is worded for the user.
func (l *Launch) Find(array any) (*Array, error) {
	if l.Refused {
		return nil, errors.New("the launch was refused, so no thread wrote anything")
	}
	view, err := l.view(array)
	if err != nil {
		return nil, err
	}
	if view.Memory.Owners == nil {
		return nil, fmt.Errorf("the launch recorded no owners for %s. %s", view.Name, l.WhyUnchecked)
	}
	return view, nil
}

func (l *Launch) named(name string) (*Array, error) {
	if i := slices.IndexFunc(l.Arrays, func(a *Array) bool { return a.Name == name }); i >= 0 {
		return l.Arrays[i], nil
	}
	if len(l.Arrays) == 0 {
		return nil, fmt.Errorf("%s has no array called %q: it uses none", l.Kernel, name)
	}
	return nil, fmt.Errorf("%s has no array called %q; it has %s", l.Kernel, name, l.arrayNames())
}

func (l *Launch) arrayNames() string {
	var names []string
	for _, a := range l.Arrays {
		if a.Name != "" {
			names = append(names, a.Name)
		}
	}
	return strings.Join(names, ", ")
}

func (l *Launch) view(array any) (*Array, error) {
	if name, ok := array.(string); ok {
		return l.named(name)
	}
	if holder, ok := array.(buffer.Holder); ok {
		b := buffer.Of(holder)
		var part *Array // of the same buffer
		for _, a := range l.Arrays {
			if b == nil {
				break
			}
			if whole, offset := b.Whole(); a.Memory.Buffer == whole {
				view := &Array{a.Name, a.Output, a.Memory, offset, a.ElemSize, b.Len()}
				if *view == *a || a.Offset == 0 && whole == b && a.Len*a.ElemSize == b.Size() {
					return a, nil
				} else if part == nil || view.overlaps(a) && !view.overlaps(part) {
					part = a
				}
			}
		}
		if part != nil {
			_, offset := b.Whole()
			return &Array{part.Name, part.Output, part.Memory, offset, int(b.Elem().Size()), b.Len()}, nil
		}
		return nil, l.notHad("buffer")
	}
	v := reflect.ValueOf(array)
	if v.Kind() != reflect.Slice || buffer.Unit(v.Type().Elem()) == 0 {
		return nil, fmt.Errorf("want a slice or gpu.Buffer that the kernel used, or its name in quotes, not %T", array)
	}
	size := int(v.Type().Elem().Size())
	var best *Array
	for _, a := range l.Arrays {
		if a.Memory.Buffer != nil {
			continue
		}
		view := &Array{a.Name, a.Output, a.Memory, int(v.Pointer() - uintptr(a.Memory.Host)), size, v.Len()}
		if *view == *a || v.Len() == 0 && a.Len == 0 {
			return a, nil
		}
		if !view.overlaps(a) {
			continue
		}
		if best != nil && best.Memory != a.Memory {
			return nil, fmt.Errorf("the launch had that slice in separate parts, %s and %s; ask about one part at a time", best.Name, a.Name)
		}
		if best == nil {
			best = view
		}
	}
	if best == nil {
		return nil, l.notHad("slice")
	}
	return best, nil
}

func (a *Array) overlaps(b *Array) bool {
	return a.Offset < b.Offset+b.Len*b.ElemSize && b.Offset < a.Offset+a.Len*a.ElemSize
}

func (l *Launch) notHad(what string) error {
	if len(l.Arrays) == 0 {
		return fmt.Errorf("the launch did not have that %s: its kernel uses no arrays", what)
	}
	return fmt.Errorf("the launch did not have that %s; it had %s. A copy, or a slice made again since the launch, is another array",
		what, l.arrayNames())
}

// Claim returns who wrote element i. If several threads each wrote a part of it, the
// highest is named; [Array.Parts] has them all.
func (a *Array) Claim(i int) Claim {
	var claim Claim
	for _, claim = range a.Claims(i, i+1) {
		break
	}
	return claim
}

// Claims yields each index from lo up to hi with its claim, far faster than Claim.
func (a *Array) Claims(lo, hi int) iter.Seq2[int, Claim] {
	return func(yield func(int, Claim) bool) {
		per := max(1, a.ElemSize/a.Memory.Unit)
		batch := min(hi-lo, max(1, 4096/per))
		units := make([]Claim, max(0, batch)*per)
		for i := lo; i < hi; {
			first := (a.Offset + i*a.ElemSize) / a.Memory.Unit
			before := min(max(0, -first), len(units))
			clear(units[:before])
			a.Memory.Owners.Read(max(0, first), units[before:])
			for at := 0; at < len(units) && i < hi; at, i = at+per, i+1 {
				claim := units[at]
				for _, part := range units[at+1 : at+per] {
					if claim.Written() && part.Written() && claim.Number() != part.Number() {
						claim |= Parted
					}
					claim = claim.join(part)
				}
				if !yield(i, claim) {
					return
				}
			}
		}
	}
}

// Part is some bytes of an element, and who wrote them.
type Part struct {
	Offset, Size int
	Claim        Claim
}

// Parts returns the written parts of element i, in order.
func (a *Array) Parts(i int) (parts []Part) {
	unit := a.Memory.Unit
	units := Array{Memory: a.Memory, Offset: a.Offset + i*a.ElemSize, ElemSize: unit, Len: max(1, a.ElemSize/unit)}
	for k, claim := range units.Claims(0, units.Len) {
		if n := len(parts) - 1; n >= 0 && parts[n].Claim == claim && parts[n].Offset+parts[n].Size == k*unit {
			parts[n].Size += unit
		} else if claim.Written() {
			parts = append(parts, Part{k * unit, unit, claim})
		}
	}
	return parts
}

// Readers returns the sorted numbers of the threads that read element i, and false if
// readers were not recorded.
func (a *Array) Readers(i int) ([]int, bool) {
	all := a.Memory.Readers
	var readers []int
	start := (a.Offset + i*a.ElemSize) / a.Memory.Unit
	for unit := max(0, start); unit < min(len(all), start+a.ElemSize/a.Memory.Unit); unit++ {
		readers = append(readers, all[unit]...)
	}
	slices.Sort(readers)
	return slices.Compact(readers), all != nil
}

// Coverage counts elements. Contested ones are among the written.
type Coverage struct{ Written, Unwritten, Contested int }

// Coverage counts the array's elements by their claims.
func (a *Array) Coverage() Coverage {
	var c Coverage
	for _, claim := range a.Claims(0, a.Len) {
		if claim.Written() {
			c.Written++
		}
		if claim&Contested != 0 {
			c.Contested++
		}
	}
	c.Unwritten = a.Len - c.Written
	return c
}

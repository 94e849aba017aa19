package libc

import (
	"fmt"
	"math/bits"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/run/record"
	"warpbook/internal/scalar"
)

func (l *Library) heap() process.Library {
	return process.Library{
		"malloc":        func(a args) int { return l.allocate("malloc", a[0]) },
		"aligned_alloc": func(a args) int { return l.allocate("aligned_alloc", a[1]) },
		"memalign":      func(a args) int { return l.allocate("memalign", a[1]) },
		"posix_memalign": func(a args) int {
			at := l.allocate("posix_memalign", a[2])
			if at == 0 {
				return enomem
			}
			l.Put(a.Pointer(0), 8, at)
			return 0
		},
		"calloc": func(a args) int {
			over, size := bits.Mul64(a[0], a[1])
			if over != 0 {
				return l.fail(enomem, 0)
			}
			at := l.allocate("calloc", size)
			if at != 0 {
				clear(l.Write(scalar.Pointer(at), size))
			}
			return at
		},
		"realloc":        l.realloc,
		"free":           func(a args) int { return l.release("free", a.Pointer(0)) },
		tree.New:         func(a args) int { return l.construct("new", a[0]) },
		tree.NewArray:    func(a args) int { return l.construct("new[]", a[0]) },
		tree.Delete:      func(a args) int { return l.release("delete", a.Pointer(0)) },
		tree.DeleteArray: func(a args) int { return l.release("delete[]", a.Pointer(0)) },
		tree.NewVLA: func(a args) int {
			name := l.String(a.Pointer(1))
			if a[0] > scalar.StackBytes {
				l.Stop(&scalar.Fault{Site: scalar.Site{Pos: l.Where().Pos, Name: name}, Cause: scalar.StackOverflow, Size: a[0]})
			}
			array := l.MustAllocate(scalar.Heap, a.Int(0), name)
			array.Kind = scalar.Stack
			return int(array.Address())
		},
		tree.DeleteVLA: func(a args) int {
			if array := l.Allocation(a.Pointer(0)); array != nil && array.Kind == scalar.Stack && !array.Freed {
				l.Free(array)
			}
			return 0
		},
	}
}

func (l *Library) allocate(name string, size uint64) int {
	if a := l.Allocate(scalar.Heap, size, name); a != nil {
		return int(a.Address())
	}
	l.SayOnce(fmt.Sprintf("%s at %s returned NULL: a program may hold %d MiB, in %d allocations.",
		name, process.Line(l.Here()), scalar.HeapBytes()>>20, scalar.MaxAllocations))
	return l.fail(enomem, 0)
}

func (l *Library) construct(name string, size uint64) int {
	a := l.Allocate(scalar.Heap, size, name)
	if a == nil {
		l.OutOfMemory(name, size)
	}
	return int(a.Address())
}

func (l *Library) realloc(a args) int {
	old := l.releasable("realloc", a.Pointer(0))
	if old != nil && a[1] == 0 {
		l.Free(old)
		return 0
	}
	at := l.allocate("realloc", a[1])
	if at != 0 && old != nil {
		copy(l.Write(scalar.Pointer(at), a[1]), old.Data)
		l.Free(old)
	}
	return at
}

func (l *Library) release(name string, at scalar.Pointer) int {
	if a := l.releasable(name, at); a != nil {
		l.Free(a)
	}
	return 0
}

// releasable returns the allocation that the named function may free at a pointer, or nil for
// null. Any other pointer ends the program, as glibc mostly does.
func (l *Library) releasable(name string, at scalar.Pointer) *scalar.Allocation {
	a := l.Allocation(at)
	var m process.Mistake
	switch {
	case at == 0:
		return nil
	case a == nil || !l.IsDynamic(a):
		m = l.Mistake(record.BadCall, "Free only what malloc or new returned.", "%s is given %s.", name, l.Describe(at))
	case a.Freed:
		m = l.Mistake(record.BadCall, "Free each allocation once.", "double free: %s is given %s.", name, l.Describe(at))
	case a.Kind == scalar.Foreign:
		m = l.Mistake(record.BadCall, "Use "+process.Releaser(a.Name)+".", "%s is given %s.", name, l.Describe(at))
	case at.Offset() != 0:
		m = l.Mistake(record.BadCall, "Free the pointer just as "+a.Name+" returned it.", "%s is given a pointer to byte %d of %s.", name, at.Offset(), l.Describe(at))
	default:
		// glibc's new and delete are malloc and free, so that mixing them is harmless there.
		return a
	}
	m.Also = l.Origin(at)
	l.Report(m)
	l.Kill(process.Aborted)
	return nil
}

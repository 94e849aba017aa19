package bind

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"warpbook/gpu/internal/gofront"
	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/run/buffer"
)

// view is the memory of one slice parameter.
type view struct {
	param  int
	buffer *buffer.Buffer
	start  unsafe.Pointer // if buffer is nil
	offset int            // in the buffer
	length int
	size   int
	unit   int
}

func viewOf(in *gofront.Input, elem *ir.Type, v reflect.Value) (view, error) {
	found := view{unit: elem.Unit()}
	if !v.IsValid() {
		return found, nil
	}
	if v.Kind() == reflect.Slice && sameLayout(v.Type().Elem(), elem) {
		found.start, found.length, found.size = v.UnsafePointer(), v.Len(), v.Len()*elem.Size
		return found, nil
	}
	holder, ok := reflect.TypeAssert[buffer.Holder](v)
	if !ok {
		got := gofront.Describe(v)
		if v.Kind() == reflect.Array || v.Kind() == reflect.Pointer && v.Type().Elem().Kind() == reflect.Array {
			got += "; pass a slice of the array, as in a[:]"
		}
		return found, in.Mismatch(got)
	}
	switch b := buffer.Of(holder); {
	case b == nil:
		return found, in.Mismatch("a nil gpu.Buffer; make one with gpu.ToDevice or gpu.Alloc")
	case b.Freed():
		return found, fmt.Errorf("%s: %w", in.Describe(), buffer.ErrFreed)
	case !sameLayout(b.Elem(), elem):
		return found, in.Mismatch("a gpu.Buffer of " + b.Elem().String())
	default:
		found.buffer, found.offset = b.Whole()
		found.length = b.Len()
		return found, nil
	}
}

// allocate gives each view its place, with one allocation for each buffer and for each
// group of host slices that overlap. Allocations are in the order of the parameters,
// never of addresses, so that a launch is repeatable.
func allocate(j *job.Job, views []view) {
	var room [8]view
	spans := merge(append(room[:0], views...))
	j.Memory = make([]job.Allocation, 0, len(views))
	for _, v := range views {
		whole := job.Allocation{Buffer: v.buffer, Unit: v.unit}
		arg := &j.Args[v.param]
		arg.Len, arg.Offset = v.length, v.offset
		for _, span := range spans {
			if offset := uintptr(v.start) - uintptr(span.start); v.size > 0 && offset < uintptr(span.size) {
				whole.Host, arg.Offset = unsafe.Slice((*byte)(span.start), span.size), int(offset)
			}
		}
		arg.Memory = slices.IndexFunc(j.Memory, func(a job.Allocation) bool {
			return v.buffer != nil && a.Buffer == v.buffer || v.size > 0 && unsafe.SliceData(a.Host) == &whole.Host[0]
		})
		if arg.Memory < 0 {
			arg.Memory, j.Memory = len(j.Memory), append(j.Memory, whole)
		}
		a := &j.Memory[arg.Memory]
		a.Unit, a.Use = min(a.Unit, v.unit), a.Use|j.Kernel.Params[v.param].Use
	}
}

// merge returns the disjoint ranges of host memory that views cover, in place.
func merge(views []view) []view {
	slices.SortFunc(views, func(a, b view) int { return cmp.Compare(uintptr(a.start), uintptr(b.start)) })
	spans := views[:0]
	for _, v := range views {
		if v.size == 0 {
			continue
		}
		if len(spans) > 0 {
			last := &spans[len(spans)-1]
			if offset := uintptr(v.start) - uintptr(last.start); offset < uintptr(last.size) {
				last.size = max(last.size, int(offset)+v.size)
				continue
			}
		}
		spans = append(spans, v)
	}
	return spans
}

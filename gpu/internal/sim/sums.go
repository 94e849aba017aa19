package sim

import (
	"sync"
	"unsafe"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/sim/vec"
)

// Floats round differently in another order, so atomic additions of them must reach memory in
// the seed's. Where no thread looks at the sums, workers still run their batches of blocks at
// once: each lists its additions, and makes them when the batch before has made its own.

// turnstile lets batches by in order.
type turnstile struct {
	sync.Mutex
	moved sync.Cond
	next  int64
}

// await reports false if the launch has stopped, and no turn will come.
func (t *turnstile) await(batch int64) bool {
	t.Lock()
	defer t.Unlock()
	for t.next < batch {
		t.moved.Wait()
	}
	return t.next == batch
}

func (t *turnstile) open(batch int64) {
	t.Lock()
	defer t.Unlock()
	t.next = max(t.next, batch)
	t.moved.Broadcast()
}

// floatSum is the additions to one allocation that a worker has yet to make.
type floatSum struct {
	m       *machine
	kind    ir.Kind
	data    []byte
	offsets []int64
	values  []byte
}

// maxPending is how many additions a worker lists before it waits for its turn.
const maxPending = 1 << 18

// add is a [vec.Scatter].
func (s *floatSum) add(values unsafe.Pointer, mask int, _ unsafe.Pointer, index []int64, offset, scale int64) {
	size := s.kind.Type().Size
	for _, at := range index {
		s.offsets = append(s.offsets, offset+scale*at)
	}
	if mask == vec.Each {
		s.values = append(s.values, unsafe.Slice((*byte)(values), size*len(index))...)
	} else {
		for range index {
			s.values = append(s.values, unsafe.Slice((*byte)(values), size)...)
		}
	}
	if len(s.offsets) >= maxPending {
		s.flush()
	}
}

func (s *floatSum) flush() {
	if s.m.launch.sums.await(s.m.batch) {
		adders[s.kind](unsafe.Pointer(unsafe.SliceData(s.values)), vec.Each, unsafe.Pointer(unsafe.SliceData(s.data)), s.offsets, 0, 1)
	}
	s.offsets, s.values = s.offsets[:0], s.values[:0]
}

// finishBatch makes a batch's additions, and gives the next its turn.
func (m *machine) finishBatch() {
	if len(m.launch.summed) == 0 {
		return
	}
	for i := range m.spaces {
		if sum := m.spaces[i].sum; sum != nil {
			sum.flush()
		}
	}
	m.launch.sums.open(m.batch + 1)
}

// adder returns the way to add to a space atomically, with no result.
func (s *space) adder(kind ir.Kind) vec.Scatter {
	if s.sum != nil {
		return s.sum.add
	}
	return adders[kind]
}

package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"
	"weak"

	"warpbook/gpu/internal/ir"
	"warpbook/internal/run/buffer"
)

const (
	alignment = 256
	// arenaBytes is kept for what small launches need, as the driver's allocator is slow.
	arenaBytes = 16 << 20
	// collectBytes of new buffers make Go collect garbage, since it cannot feel their weight.
	collectBytes = 1 << 30
)

// memory is the card's memory that is in use.
type memory struct {
	arena     uint64
	arenaUsed int
	borrowed  []uint64 // by the current job, outside the arena

	buffers      map[*block]bool
	held, recent int // bytes of buffers: all, and those made since the last collection

	// Freeing waits for a running kernel and may hold up the copy that would stop it,
	// so it is put off until the card is free.
	mu      sync.Mutex
	dropped []func()
}

// block is the memory of a buffer.
type block struct {
	address uint64
	size    int
	owner   weak.Pointer[remote]
}

// remote is a buffer on the card.
type remote struct {
	card *Card
	*block
}

// Download implements [buffer.Remote].
func (r *remote) Download(dst []byte) error {
	defer runtime.KeepAlive(r)
	return r.card.use(func() error { return r.card.download(dst, r.address) })
}

// Free implements [buffer.Remote].
func (r *remote) Free() { r.card.drop(r.block) }

func (c *Card) newBuffer(size int, contents []byte) (buffer.Remote, error) {
	m := &c.memory
	if m.recent+size > max(collectBytes, m.held-m.recent) && m.recent > 0 {
		c.collect()
	}
	address, err := c.allocate(size)
	if err != nil {
		return nil, err
	}
	r := &remote{c, &block{address: address, size: size}}
	r.owner = weak.Make(r)
	runtime.AddCleanup(r, c.drop, r.block)
	if m.buffers == nil {
		m.buffers = map[*block]bool{}
	}
	m.buffers[r.block], m.held, m.recent = true, m.held+size, m.recent+size
	if contents == nil {
		return r, c.set(address, size, buffer.Poison)
	}
	return r, c.upload(address, contents)
}

func (c *Card) drop(b *block) { c.later(func() { c.release(b) }) }

func (c *Card) release(b *block) {
	if m := &c.memory; m.buffers[b] {
		delete(m.buffers, b)
		m.held -= b.size
		c.giveBack(b.address)
	}
}

// giveBack frees memory. That fails only on a card that has stopped, which the next launch reports.
func (c *Card) giveBack(address uint64) { c.free.Call(uintptr(address)) }

// later calls f on the card, as soon as nobody else is.
func (c *Card) later(f func()) {
	c.memory.mu.Lock()
	c.memory.dropped = append(c.memory.dropped, f)
	c.memory.mu.Unlock()
	c.tidy()
}

func (c *Card) tidy() {
	c.memory.mu.Lock()
	waiting := len(c.memory.dropped) > 0
	c.memory.mu.Unlock()
	if waiting && c.mu.TryLock() {
		_ = c.inContext(c.finishDropping) // without a context there is nothing to give back
		c.mu.Unlock()
		c.tidy()
	}
}

func (c *Card) finishDropping() error {
	c.memory.mu.Lock()
	dropped := c.memory.dropped
	c.memory.dropped = nil
	c.memory.mu.Unlock()
	for _, f := range dropped {
		f()
	}
	return nil
}

// collect frees the buffers that nothing refers to, without waiting for their cleanups.
func (c *Card) collect() {
	runtime.GC()
	for b := range c.memory.buffers {
		if r := b.owner.Value(); r == nil {
			c.release(b)
		}
	}
	c.memory.recent = 0
}

func (c *Card) allocate(size int) (address uint64, err error) {
	try := func() error {
		return c.call(c.alloc, uintptr(unsafe.Pointer(&address)), uintptr(ir.AlignUp(max(size, 1), alignment)))
	}
	if err = try(); codeOf(err) == errOutOfMemory {
		c.collect()
		err = try()
	}
	if codeOf(err) != errOutOfMemory {
		return address, err
	}
	var free, total uintptr
	err = c.call(c.memoryInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return 0, errors.Join(err, fmt.Errorf("out of memory on the %s: this launch needs %d MiB more, and %d of its %d MiB are free. "+
		"Buffers hold %d MiB; Free those that you no longer need, or use smaller arrays", c.spec.Name, (size+1<<20-1)>>20, free>>20, total>>20, c.memory.held>>20))
}

// borrow returns memory that lasts until returnBorrowed.
func (c *Card) borrow(size int) (uint64, error) {
	m := &c.memory
	if size = ir.AlignUp(max(size, 1), alignment); size <= arenaBytes-m.arenaUsed {
		m.arenaUsed += size
		return m.arena + uint64(m.arenaUsed-size), nil
	}
	address, err := c.allocate(size)
	if err == nil {
		m.borrowed = append(m.borrowed, address)
	}
	return address, err
}

func (c *Card) borrowZeros(size int) (uint64, error) {
	address, err := c.borrow(size)
	if err != nil {
		return 0, err
	}
	return address, c.set(address, size, 0)
}

func (c *Card) borrowCopy(contents []byte) (uint64, error) {
	address, err := c.borrow(len(contents))
	if err != nil {
		return 0, err
	}
	return address, c.upload(address, contents)
}

func (c *Card) returnBorrowed() {
	for _, address := range c.memory.borrowed {
		c.giveBack(address)
	}
	c.memory.borrowed, c.memory.arenaUsed = nil, 0
}

// set fills memory with a word, up to a whole number of them.
func (c *Card) set(address uint64, size int, word uint32) error {
	if size == 0 {
		return nil
	}
	return c.call(c.fill, uintptr(address), uintptr(word), uintptr((size+3)/4), c.work)
}

// upload is done with contents when it returns: the driver copies what is not pinned at once.
func (c *Card) upload(address uint64, contents []byte) error {
	if len(contents) == 0 {
		return nil
	}
	return c.call(c.copyToCard, uintptr(address), uintptr(unsafe.Pointer(&contents[0])), uintptr(len(contents)), c.work)
}

func (c *Card) download(dst []byte, address uint64) error {
	if len(dst) == 0 {
		return nil
	}
	if err := c.call(c.copyToHost, uintptr(unsafe.Pointer(&dst[0])), uintptr(address), uintptr(len(dst)), c.work); err != nil {
		return err
	}
	return c.call(c.streamWait, c.work)
}

func (c *Card) duplicate(to, from uint64, size int) error {
	if size == 0 {
		return nil
	}
	return c.call(c.copyOnCard, uintptr(to), uintptr(from), uintptr(size), c.work)
}

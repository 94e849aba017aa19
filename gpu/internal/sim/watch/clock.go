package watch

import "math/bits"

// clock is a vector clock (Fidge and Mattern, 1988): for each key, the time before which
// all is known to have happened. A launch has millions of threads, and a clock mostly
// differs from another in a few of them, so it is an immutable Patricia tree whose
// versions share their branches (Okasaki and Gill, "Fast mergeable integer maps", 1998).
// The nil clock knows nothing.
type clock struct {
	prefix      uint64 // a leaf's key, or the bits above bit that a branch's keys share
	bit         uint64 // 0 for a leaf
	time        uint64
	left, right *clock
}

func (c *clock) get(key uint64) uint64 {
	for c != nil && c.bit != 0 {
		if key&c.bit == 0 {
			c = c.left
		} else {
			c = c.right
		}
	}
	if c == nil || c.prefix != key {
		return 0
	}
	return c.time
}

func (c *clock) with(key, time uint64) *clock {
	if c.get(key) >= time {
		return c
	}
	return c.join(&clock{prefix: key, time: time})
}

func above(key, bit uint64) uint64 { return key &^ (bit | (bit - 1)) }

// join returns the later time for each key. It is c or d itself where it can be.
func (c *clock) join(d *clock) *clock {
	switch {
	case c == d || d == nil:
		return c
	case c == nil:
		return d
	case c.bit < d.bit:
		c, d = d, c
	}
	switch same := c.bit == d.bit && c.prefix == d.prefix; {
	case same && c.bit == 0 && c.time >= d.time:
		return c
	case same && c.bit == 0:
		return d
	case same:
		left, right := c.left.join(d.left), c.right.join(d.right)
		if left == d.left && right == d.right {
			return d
		}
		return c.withChildren(left, right)
	case c.bit > d.bit && above(d.prefix, c.bit) == c.prefix:
		if d.prefix&c.bit == 0 {
			return c.withChildren(c.left.join(d), c.right)
		}
		return c.withChildren(c.left, c.right.join(d))
	}
	bit := uint64(1) << (bits.Len64(c.prefix^d.prefix) - 1)
	if c.prefix&bit != 0 {
		c, d = d, c
	}
	return &clock{prefix: above(c.prefix, bit), bit: bit, left: c, right: d}
}

func (c *clock) withChildren(left, right *clock) *clock {
	if left == c.left && right == c.right {
		return c
	}
	return &clock{prefix: c.prefix, bit: c.bit, left: left, right: right}
}

// lastJoin remembers a join, since the lanes that spin on a lock all make the same one.
type lastJoin struct{ c, d, joined *clock }

func (last *lastJoin) join(c, d *clock) *clock {
	if last.c != c || last.d != d {
		*last = lastJoin{c, d, c.join(d)}
	}
	return last.joined
}

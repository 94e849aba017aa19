package language

import "warpbook/gpu"

type point struct{ x, y int32 }

type body struct {
	tag  uint8
	at   point
	past [2]point
	live bool
}

// Structs are copied, and compared field by field.
func Structs(x, y int, r []int) {
	a := body{tag: uint8(x), at: point{int32(x), int32(y)}, past: [2]point{1: {y: 4}}}
	b := a
	b.past[x&1].y += int32(y & 1)
	b.live = !a.live && x > 0
	var zero body
	r[0], r[1] = int(a.past[1].y+b.past[0].y), int(b.tag)+int(zero.at.x)
	if a == b {
		r[2] = 1
	}
	if a.at != (point{}) {
		r[3] = 1
	}
	a.at = point{a.at.y, a.at.x}
	plain := struct{ x, y int32 }(a.at)
	b.at = plain
	r[4], r[5] = int(b.at.x), int(b.at.y)
	d := gpu.Dim(x, y)
	r[6] = d.X + d.Y + d.Z
}

func doubled(a [3]int16) [3]int16 {
	for i := range a {
		a[i] *= 2
	}
	return a
}

// Arrays are values, with indices of any type.
func Arrays(x, y int, r []int) {
	var grid [3][3]int16
	for i := range uint8(9) {
		grid[i/3][i%3] = int16(x) + int16(i)
	}
	row := grid[uint(y)%3]
	row[1]++
	grid[0] = doubled(row)
	grid[1], grid[2] = grid[2], grid[1]
	r[0], r[1], r[2] = int(row[1]), int(grid[0][uint32(x)%3]), int(doubled(grid[1])[uint64(y)%3])
	r[3] = [...]int{2, 3, 5, 7}[x&3] + len(grid) + cap(row)
	row = [3]int16{row[2], row[0], row[1]}
	r[4] = int(row[0]) - int(row[1])*int(row[2])
	pair := [2]int(r[1:])
	r[5] = pair[0] ^ pair[1]
	for range 2 {
		var fresh [4]int
		fresh[y&3]++
		r[6] += fresh[y&3]
	}
}

// Slices share their elements, and can grow up to their capacity.
func Slices(x, y int, r []int) {
	a := [6]int{1, 2, 3, 4, 5, 6}
	s := a[x&1 : 3+y&1 : 5]
	s[1] = x
	longer := s[1:cap(s)]
	r[0], r[1], r[2] = len(s)*10+cap(s), longer[len(longer)-1], a[1]+a[2]
	var none []int
	r[3] = len(none) + len(none[:0]) + len(s[len(s):])
	either := r[4:6]
	if y&2 == 0 {
		either = a[4:]
	}
	either[x&1] = 9
	buffers := [2][]int{r[6:], a[:2]}
	buffers[x&1][1] += y
	r[6] = a[1] + a[4] + a[5]
}

func larger(a, b *int) *int {
	if *a > *b {
		return a
	}
	return b
}

// Pointers refer to variables, fields and elements.
func Pointers(x, y int, r []int) {
	*larger(&x, &y)++
	*larger(&r[0], &x) += 3
	var p *int
	if x&1 == 0 {
		p = &r[1]
	}
	if p != nil && p != &r[2] {
		*p = y
	}
	b := &body{}
	at := &b.past[y&1]
	at.y = int32(x)
	pp := &at
	(*pp).x--
	past := &b.past
	r[2], r[3], r[4] = x^y, int(past[0].y+past[1].x), len(past)
}

type view struct {
	cells  []int
	stride int
}

func (v view) at(row, col int) *int { return &v.cells[row*v.stride+col] }
func (v *view) skip()               { v.cells = v.cells[v.stride:] }

func (p point) dot(q point) int32 { return p.x*q.x + p.y*q.y }
func (p *point) scale(k int32)    { p.x, p.y = p.x*k, p.y*k }

type particle struct {
	point
	*view
}

type counter int

func (c *counter) add(n int) counter { *c += counter(n); return *c }

// Methods have value, pointer and embedded receivers.
func Methods(x, y int, r []int) {
	v := view{r, 2}
	p := particle{point{int32(x), int32(y)}, &v}
	p.scale(3)
	*p.at(0, 1) = int(p.dot(point{1, 2}))
	p.skip()
	bound, scale := p.dot, p.scale
	scale(2)
	*v.at(0, 0), *v.at(0, 1) = int(bound(p.point)), int(point.dot(p.point, p.point))
	(*particle).scale(&p, -1)
	var c counter
	c.add(x)
	r[4], r[5] = int(c.add(y)), int(p.x)
}

func divide(a, b int) (quotient, rem int, ok bool) {
	if b == 0 {
		return
	}
	quotient, ok = a/b, true
	if rem = a % b; rem < 0 {
		return rem, quotient, false
	}
	return
}

func forward(a, b int) (int, int, bool) { return divide(b, a) }

func pick(a, b int, first bool) int {
	if first {
		return a
	}
	return b
}

func total(scale int, values ...int) (sum int) {
	for _, v := range values {
		sum += scale * v
	}
	return sum
}

// Results may be several, named, and passed straight on.
func Results(x, y int, r []int) {
	q, _, ok := divide(x, y)
	r[0], r[1] = pick(q, -1, ok), pick(forward(x, y))
	r[2], r[3], _ = forward(y, x)
	r[4], r[5], r[6] = total(2), total(x, 1, y), total(3, r[:2]...)
}

func repeat(n int, do func(i int)) {
	for i := range n {
		do(i)
	}
}

func negate(v int) int { return -v }

// Closures share the variables around them.
func Closures(x, y int, r []int) {
	sum := 0
	add := func(v int) { sum += v }
	repeat(x&3, func(i int) {
		repeat(y&3, func(j int) {
			if i == j {
				return
			}
			add(i*4 + j)
		})
	})
	r[0] = sum
	apply := func(f func(int) int, v int) int { return f(f(v) + 1) }
	alias := negate
	r[1], r[2] = apply(alias, x), apply(func(v int) int { return v * sum }, y)
	for i := range 3 {
		i := i * 2
		func() { i++; r[3] += i }()
	}
}

type stack[T any] struct {
	items [4]T
	n     int
}

func (s *stack[T]) push(v T) { s.items[s.n] = v; s.n++ }
func (s *stack[E]) pop() E   { s.n--; return s.items[s.n] }

type combiner[T any] interface{ combine(a, b T) T }

type largest[T gpu.Number] struct{}

func (largest[T]) combine(a, b T) T { return max(a, b) }

type weighted struct{ by int }

func (w weighted) combine(a, b int) int { return a*w.by + b }

func foldWith[S ~[]T, T any, C combiner[T]](values S, c C) T {
	type state struct{ so T }
	var s state
	for _, v := range values {
		s.so = c.combine(s.so, v)
	}
	return s.so
}

func half[T gpu.Number](v T) T { return v / T(2) }

// Generics are functions, types, and the methods of constraints.
func Generics(x, y int, r []int) {
	var points stack[point]
	points.push(point{int32(x), 1})
	points.push(point{int32(y), 2})
	r[0] = int(points.pop().x - points.pop().y)
	r[1], r[2] = int(half(uint8(x))), int(half[float32](float32(y%100))*2)
	r[3], r[4] = foldWith(r[:3], largest[int]{}), foldWith(r[:3], weighted{y})
}

package language

// Branches has if in each form.
func Branches(x, y int, r []int) {
	if x > y {
		r[0] = 1
	} else if d := y - x; d%2 == 0 {
		r[0] = d
	} else {
		r[0] = -d
	}
	if x := x & 3; x == 1 {
		x := x + 10
		r[1] = x
	}
	{
		y := y * 2
		r[2] = y
	}
	r[3] = x + y
}

// ShortCircuits would fault or count if the right side always ran.
func ShortCircuits(x, y int, r []int) {
	count := func() bool { r[0]++; return r[0]&1 == y&1 }
	if y != 0 && x/y > 1 || x >= 0 && x < len(r) && r[x] == 0 {
		r[1] = 1
	}
	if x&1 == 0 && count() || x&2 == 0 && (count() || !count()) {
		r[2] = 1
	}
	for i := 0; i < 5 && count(); i++ {
		r[3]++
	}
}

// Loops has for in each form, with lanes leaving at different times.
func Loops(x, y int, r []int) {
	for i := x & 7; i < y&15; i += 2 {
		if i == 5 {
			continue
		}
		r[0] += i
	}
	n := x & 255
	for n > 1 {
		n /= 3
		r[1]++
	}
	for {
		if r[2]++; r[2] > y&7 {
			break
		}
	}
	for i, j := 0, x&15; i < j; i, j = j-i*2-3, i+1 {
		if r[3] += i*16 + j; r[3]&3 == 0 || r[4] > 5 {
			return
		}
		r[4]++
	}
	r[5] = 1
}

// Labels leave and continue outer loops and switches.
func Labels(x, y int, r []int) {
outer:
	for i := range 6 {
		for j := range 6 {
		choice:
			switch {
			case j == x&7:
				continue outer
			case i*j == y&15:
				break outer
			case j == 2:
				for k := range 4 {
					if k == i {
						break choice
					}
					r[1]++
				}
				continue
			}
			r[0] += i*6 + j
		}
		r[2]++
	}
}

// RangeNumbers evaluates its bound once, and has a counter of its own.
func RangeNumbers(x, y int, r []int) {
	n := x % 9
	for i := range n {
		n--
		i *= 2
		r[0] += i
	}
	for range uint8(y) % 5 {
		r[1]++
	}
	last := int8(-1)
	for last = range int8(y) {
		r[2]++
	}
	r[3], r[4] = n, int(last)
}

// RangeArrays copies an array, but not one behind a pointer or slice.
func RangeArrays(x, y int, r []int) {
	a := [4]int{x, y, 3, 4}
	for i, v := range a {
		a[(i+1)%4] = v + 1
		r[0] += v
	}
	for i, v := range &a {
		a[(i+1)%4] = v + 1
		r[1] += v
	}
	s := a[:x&3]
	for i, v := range s {
		s = s[:0]
		a[3] += v
		r[2] += v * i
	}
	var i int
	for i, a[i] = range [2]int{7, 8} {
		r[3] += i + a[0]
	}
	for _, d := range []int{-1, 0, y} {
		r[4] = r[4]*3 + d
	}
	r[5], r[6] = a[3], len(s)
}

// Switches evaluates its cases in order, and only until one matches.
func Switches(x, y int, r []int) {
	next := func() int { r[0]++; return r[0] }
	switch x & 7 {
	default:
		r[1] = -1
	case next(), next():
		r[1] = 1
	case 0, y & 7:
		if y&8 == 0 {
			break
		}
		r[1] = 2
	case next():
	}
	switch v := y % 5; {
	case v < 0:
		r[2] = 1
	case v > 2:
		r[2] = 2
	}
	switch [2]int{x & 1, y & 1} {
	case [2]int{1, 0}:
		r[3] = 1
	case [2]int{}:
		r[3] = 2
	}
}

// Fallthrough runs on into the next clause, also the default.
func Fallthrough(x, y int, r []int) {
	switch x & 7 {
	case 0:
		r[0]++
		fallthrough
	case 1, 2:
		if r[1]++; y&1 == 0 {
			break
		}
		fallthrough
	default:
		r[2]++
		fallthrough
	case 5:
		r[3]++
	case 6:
		r[4]++
	}
}

// Tuples evaluate both sides before storing.
func Tuples(x, y int, r []int) {
	x, y = y, x+y
	i := x & 3
	r[4] = i
	i, r[i] = y&3, 5
	r[i], r[i+1] = r[i+1]+1, r[i]+2
	r[5], r[5] = 1, 2
	p := &r[6]
	*p = y
	p, *p = &r[7], x
	x, z := y, x
	_, *p = r[0], x*3+z+i
}

// CallOrder makes calls from left to right.
func CallOrder(x, y int, r []int) {
	n := x
	get := func() int { return n }
	bump := func() int { n += y | 1; return n }
	r[0] = get()*3 + bump()*5 + get()
	r[get()&1+1] = bump()
	a := [3]int{get(), bump(), get()}
	r[3] = a[0] - a[1] + a[2]*2
	r[4], r[5] = get(), bump()
	r[6] = max(get(), bump()&255, get()&15)
}

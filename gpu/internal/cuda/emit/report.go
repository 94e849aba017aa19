package emit

import (
	"cmp"
	"encoding/binary"
	"slices"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/job"
	"warpbook/internal/cell/source"
	"warpbook/internal/run/device"
)

// The records of faults and of prints each start with two words.
const headWords = 2

// origin is the expression or statement that can fault.
type origin struct {
	expr ir.Expr
	stmt ir.Stmt
}

// site is an operation's record in the table of faults.
type site struct {
	job.Fault
	at, bytes int // its first word, and the size of its values
	panics    *ir.Print
}

func (p *Program) site(o origin, fault job.Fault, bytes int) *site {
	if p.siteOf[o] == nil {
		p.siteOf[o] = &site{Fault: fault, at: p.faultWords, bytes: bytes}
		p.sites = append(p.sites, p.siteOf[o])
		p.faultWords += headWords + bytes
	}
	return p.siteOf[o]
}

func (p *Program) check(o origin, fault job.Fault, values int) code {
	return number(p.site(o, fault, 8*values).at)
}

func (p *Program) indexSite(e *ir.Index) code {
	return p.check(origin{expr: e}, job.Fault{Kind: job.BadIndex, Pos: e.Pos, Text: e.Name, Unsigned: !e.I.Type().Kind.Signed()}, 2)
}

func (p *Program) resliceSite(e *ir.Reslice) code {
	return p.check(origin{expr: e}, job.Fault{Kind: job.BadBounds, Pos: e.Pos, Text: e.Name}, 4)
}

func (p *Program) alignSite(e *ir.Vector) code {
	return p.check(origin{expr: e}, job.Fault{Kind: job.Misaligned, Pos: e.Last.Pos, Text: e.Last.Name}, 3)
}

func (p *Program) nilSite(e ir.Expr, pos source.Pos) code {
	return p.check(origin{expr: e}, job.Fault{Kind: job.NilPointer, Pos: pos}, 0)
}

func (p *Program) divideSite(o operator) code {
	return p.check(o.origin, job.Fault{Kind: job.DivideByZero, Pos: o.pos}, 0)
}

func (p *Program) shiftSite(o operator) code {
	return p.check(o.origin, job.Fault{Kind: job.NegativeShift, Pos: o.pos}, 1)
}

func (p *Program) widthSite(e *ir.Warp) code {
	return p.check(origin{expr: e}, job.Fault{Kind: job.BadWidth, Pos: e.Pos}, 1)
}

// layOut returns where each value of a print is among its bytes, and how many there are.
func layOut(s *ir.Print) (offsets []int, size int) {
	for _, value := range s.Exprs() {
		offsets = append(offsets, size)
		size += ir.AlignUp(value.Type().Size, 8)
	}
	return offsets, size
}

// collect writes a print or a panic, which only saves its values.
func (g *generator) collect(s *ir.Print) {
	p, values := g.program, s.Exprs()
	offsets, size := layOut(s)
	each := func(write func(i int, typeName string)) {
		for i, value := range values {
			write(i, g.typeName(value.Type()))
		}
	}
	g.line("{")
	g.nested(func() {
		each(func(i int, typeName string) { g.line("%s wb_v%d = %s;", typeName, i, g.expr(values[i])) })
		if s.Style == ir.Panic {
			site := p.site(origin{stmt: s}, job.Fault{Kind: job.Panicked, Pos: s.Pos}, size)
			site.panics = s
			each(func(i int, _ string) { g.line("wb::panic_value(%d, wb_v%d);", site.at+headWords+offsets[i], i) })
			g.line("wb::fail(wb_t, %d, 0);", site.at)
			return
		}
		g.line("if (char *wb_record = wb::print(wb_t, %d)) {", len(p.prints))
		each(func(i int, typeName string) { g.line("    *(%s *)(wb_record + %d) = wb_v%d;", typeName, offsets[i], i) })
		g.line("}")
		p.prints, p.printWords = append(p.prints, s), max(p.printWords, headWords+size/8)
	})
	g.line("}")
}

// format returns the text of a print from the bytes that it saved.
func format(s *ir.Print, saved []byte) string {
	var words []uint64
	offsets, _ := layOut(s)
	for i, value := range s.Exprs() {
		words = appendScalars(words, value.Type(), saved[offsets[i]:])
	}
	return job.Format(s, words)
}

func appendScalars(words []uint64, t *ir.Type, memory []byte) []uint64 {
	for i := range t.Len {
		words = appendScalars(words, t.Elem, memory[i*t.Elem.Size:])
	}
	for _, f := range t.Fields {
		words = appendScalars(words, f.Type, memory[f.Offset:])
	}
	if !t.Kind.Scalar() {
		return words
	}
	var padded [8]byte
	copy(padded[:], memory[:t.Size])
	word := binary.LittleEndian.Uint64(padded[:])
	if spare := 64 - 8*t.Size; t.Kind.Signed() {
		word = uint64(int64(word<<spare) >> spare)
	}
	return append(words, word)
}

// FaultBytes is the size of the table of faults.
func (p *Program) FaultBytes() int { return 8 * p.faultWords }

// Faults reads the table of faults.
func (p *Program) Faults(table []uint64) (faults []job.Fault) {
	for _, s := range p.sites {
		record := table[s.at:][:headWords+s.bytes]
		if record[0] == 0 {
			continue
		}
		saved := make([]byte, s.bytes)
		for i, word := range record[headWords:] {
			saved[i] = byte(word)
		}
		fault := s.Fault
		fault.Count, fault.Thread = int(record[0]), int(^record[1]>>8)
		if s.panics != nil {
			fault.Text = format(s.panics, saved)
		} else {
			for i := range s.bytes / 8 {
				fault.Values[i] = int64(binary.LittleEndian.Uint64(saved[8*i:]))
			}
		}
		faults = append(faults, fault)
	}
	slices.SortStableFunc(faults, func(a, b job.Fault) int { return cmp.Compare(a.Thread, b.Thread) })
	return faults
}

// PrintBytes is the size of the log after some calls, and 0 for a kernel that cannot print.
func (p *Program) PrintBytes(calls int) int {
	if len(p.prints) == 0 {
		return 0
	}
	return 8 * (1 + min(calls, job.MaxPrints)*p.printWords)
}

// Printed reads the log of prints, whose first word is the number of calls. It puts
// blocks in order and, between one barrier and the next, the warps of each.
func (p *Program) Printed(log []uint64, blockThreads int) job.Printed {
	records := slices.Collect(slices.Chunk(log[1:], p.printWords))
	threads := uint64(blockThreads)
	slices.SortStableFunc(records, func(a, b []uint64) int {
		return cmp.Or(cmp.Compare(a[0]/threads, b[0]/threads), cmp.Compare(a[1]>>32, b[1]>>32),
			cmp.Compare(a[0]%threads/device.WarpSize, b[0]%threads/device.WarpSize))
	})
	printed := job.Printed{Dropped: int(log[0]) - len(records)}
	for _, record := range records {
		printed.Add(func() string { return format(p.prints[uint32(record[1])], Bytes(record[headWords:])) })
	}
	return printed
}

package libc

import (
	"fmt"

	"warpbook/gpu/internal/cfront/tree"
	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/run/record"
	"warpbook/internal/scalar"
)

// variadic is the further arguments of a call: given directly, or behind a va_list.
type variadic struct {
	*Library
	function string
	values   args
	exprs    []tree.Expr // of the values, if the user's code makes the call itself
	list     scalar.Pointer
	taken    int
}

// direct returns the arguments of the named function from first on.
func (l *Library) direct(function string, a args, first int) *variadic {
	v := &variadic{Library: l, function: function, values: a[first:]}
	if call := l.Place().Call; process.Callee(call) == function && len(call.Args) == len(a) {
		v.exprs = call.Args[first:]
	}
	return v
}

func (l *Library) listed(function string, list scalar.Pointer) *variadic {
	return &variadic{Library: l, function: function, list: list}
}

// Next implements [Source]. An argument of the wrong class is in another register on x86-64, so
// that a real program prints whatever happens to be there.
func (v *variadic) Next(class Class, conversion string) uint64 {
	i := v.taken
	v.taken++
	if v.list != 0 {
		return v.Load(v.list.Add(8*i), 8)
	}
	if i >= len(v.values) {
		v.Report(v.Mistake(record.BadCall, "Give one argument for each %, or write %% for a percent sign.", "%s has no argument for its %s.", v.function, conversion))
		return 0
	}
	if v.exprs == nil {
		return v.values[i]
	}
	t := v.exprs[i].Type()
	var fits string
	switch {
	case t.Kind == tree.Struct || t.Kind == tree.Array:
		fits = "Print its members one by one; for a std::string, pass its c_str()."
	case t.Kind.Float() && class != Floating:
		fits = "Print a float or a double with %f or %g."
	case t.Kind.Integer() && class != Integer && (class == Floating || v.values[i] != 0):
		fits = "Print an integer with %d, %ld or %zu, or cast it."
	case t.Kind == tree.Pointer && class == Floating:
		fits = "Print a pointer with %p, or index it to get a value."
	default:
		return v.values[i]
	}
	v.Report(v.Mistake(record.BadCall, fits, "%s's %s is given %s, so what it prints is garbage.", v.function, conversion, describeType(t)))
	return 0
}

func describeType(t *tree.Type) string {
	if t.Kind.Float() { // a float has been promoted
		return "a floating-point number"
	}
	return fmt.Sprintf("a value of type %s", t.Name)
}

// Text implements [Source].
func (v *variadic) Text(address uint64, limit int) []byte {
	return v.Library.Text(scalar.Pointer(address), limit)
}

func (v *variadic) format(format scalar.Pointer) []byte {
	v.line = Format(v.line[:0], v.String(format), v)
	return v.line
}

func (l *Library) printing() process.Library {
	toFile := func(to scalar.Pointer, text []byte) int { return l.put(to, text, len(text)) }
	toString := func(to scalar.Pointer, room uint64, text []byte) int {
		if room > 0 {
			l.PutString(to, string(text[:min(uint64(len(text)), room-1)]))
		}
		return len(text)
	}
	const endless = 1 << 62
	return process.Library{
		"printf":  func(a args) int { return toFile(l.stream(1), l.direct("printf", a, 1).format(a.Pointer(0))) },
		"fprintf": func(a args) int { return toFile(a.Pointer(0), l.direct("fprintf", a, 2).format(a.Pointer(1))) },
		"sprintf": func(a args) int {
			return toString(a.Pointer(0), endless, l.direct("sprintf", a, 2).format(a.Pointer(1)))
		},
		"snprintf": func(a args) int { return toString(a.Pointer(0), a[1], l.direct("snprintf", a, 3).format(a.Pointer(2))) },
		"vprintf":  func(a args) int { return toFile(l.stream(1), l.listed("vprintf", a.Pointer(1)).format(a.Pointer(0))) },
		"vfprintf": func(a args) int { return toFile(a.Pointer(0), l.listed("vfprintf", a.Pointer(2)).format(a.Pointer(1))) },
		"vsprintf": func(a args) int {
			return toString(a.Pointer(0), endless, l.listed("vsprintf", a.Pointer(2)).format(a.Pointer(1)))
		},
		"vsnprintf": func(a args) int {
			return toString(a.Pointer(0), a[1], l.listed("vsnprintf", a.Pointer(3)).format(a.Pointer(2)))
		},
	}
}

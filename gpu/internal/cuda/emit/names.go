package emit

import (
	"fmt"
	"regexp"
	"strings"
)

// names hands out C identifiers. None hides another, since in C a declaration is in
// scope within its own initializer, and in Go it is not.
type names struct {
	marked  bool // each gets a prefix, so that none can be one of CUDA's
	taken   map[string]bool
	ever    map[string]bool
	inScope []string
}

func newNames(marked bool) *names {
	return &names{marked: marked, taken: map[string]bool{}, ever: map[string]bool{}}
}

func (n *names) scope(run func()) {
	outer := len(n.inScope)
	run()
	for _, name := range n.inScope[outer:] {
		delete(n.taken, name)
	}
	n.inScope = n.inScope[:outer]
}

// local names something until the end of the current scope.
func (n *names) local(wanted, fallback string) string {
	name := n.unique(n.spell(wanted, fallback), n.taken)
	n.inScope = append(n.inScope, name)
	return name
}

// global names a function, type or shared array, which must not clash with the C library.
func (n *names) global(wanted, fallback string) string {
	name := n.spell(wanted, fallback)
	if library.MatchString(name) {
		name += "_"
	}
	return n.unique(name, n.ever)
}

func (n *names) unique(base string, among map[string]bool) string {
	name := base
	if last := base[len(base)-1]; last >= '0' && last <= '9' {
		base += "_"
	}
	for i := 2; among[name] || i > 2 && (reserved.MatchString(name) || library.MatchString(name)); i++ {
		name = fmt.Sprint(base, i)
	}
	n.taken[name], n.ever[name] = true, true
	return name
}

func (n *names) spell(wanted, fallback string) string {
	var b strings.Builder
	for _, r := range wanted {
		switch {
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9':
			b.WriteRune(r)
		case r > 127:
			fmt.Fprintf(&b, "u%04x", r)
		default:
			b.WriteByte(' ')
		}
	}
	name := strings.Join(strings.Fields(b.String()), "_")
	if name == "" || name[0] <= '9' {
		name = fallback + name
	}
	switch {
	case n.marked:
		return "u_" + name
	case reserved.MatchString(name):
		return name + "_"
	}
	return name
}

func anyOf(words string) *regexp.Regexp {
	return regexp.MustCompile("^(?:" + strings.Join(strings.Fields(words), "|") + ")$")
}

const mathNames = `(?:fabs|sqrt|floor|ceil|trunc|round|rint|fma|copysign|fmod|remainder|fmin|fmax|exp|exp2|expm1|log|log2|log10|log1p|cbrt|a?sinh?|a?cosh?|a?tanh?|erfc?|tgamma|pow|atan2|hypot)f?`

// reserved matches what no name may be: keywords, macros, and what the generated code itself uses.
var reserved = anyOf(mathNames + `
	alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
	concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete do
	double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace
	new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
	return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try
	typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
	threadIdx blockIdx blockDim gridDim warpSize dim3 printf min max abs llabs atomic[A-Z][A-Za-z]* Array Slice
	go_\w*[^_] cuda[A-Z]\w*[^_] [A-Z][A-Z0-9]*_[A-Z0-9]\w*[^_] M_E L_[a-z]+ P_tmpdir math_errhandling
	NULL EOF NAN INFINITY BUFSIZ MAXFLOAT NZERO SNAN[A-Z0-9]* W(?:NOHANG|UNTRACED|STOPPED|EXITED|CONTINUED|NOWAIT) NFDBITS CUDARTAPI
	assert errno linux unix stdin stdout stderr offsetof alloca issubnormal`)

// library matches what the headers that nvcc includes declare at file scope.
var library = anyOf(`
	u?(?:char|short|int|long|longlong)[1-4]? (?:float|double)[1-4] \w+_t main std FILE tm timespec timeval timex
	(?:[jy][01n]|gamma|lgamma|r?norm(?:3d|4d|cdf|cdfinv)?|rsqrt|rcbrt|rhypot|exp10|erfc?inv|erfcx|sincos(?:pi)?|sinpi|cospi|fdim|fdivide|frexp|ldexp|modf)[fl]?
	(?:i?logb|scalbl?n|scalb|l?l?round|l?l?rint|nearbyint|nextafter|nextup|nextdown|remquo|nan|drem|significand|fadd|fsub|fmul|fdiv|saturate)[fl]?
	is(?:nan|inf|finite|normal|alpha|digit|alnum|space|upper|lower|print|punct|graph|cntrl|blank|ascii) to(?:upper|lower|ascii) finite signbit signgam
	u?l?l?(?:min|max) labs l?l?div rand s?random srand [dlmnej]rand48 clock clock64 time timezone daylight tzname select exit abort
	r?index ffs bcopy bzero mem(?:cpy|set|cmp|move|chr) str(?:len|cpy|cmp|cat) malloc calloc realloc free qsort bsearch system remove rename
	getc putc getchar putchar puts getline any all ballot syncthreads`)

package devicecode

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"warpbook/gpu/internal/cfront/preprocess"
	"warpbook/gpu/internal/cfront/tree"
)

// A card gets the user's own text: the declarations that the kernel names, and those that
// they name, less the methods of the host. NVRTC has CUDA's types and functions built in, and
// takes the rest from our headers.

// deviceHeaders are ours that are device code throughout.
var deviceHeaders = strings.Fields("language.h stdint.h type_traits utility limits cuda_fp16.h cooperative_groups.h reduce.h helper_math.h")

// builtIn are the names in those that NVRTC declares itself.
var builtIn = []string{"initializer_list", "type_info", "size_t", "ptrdiff_t"}

// natives are the functions that our headers declare and NVRTC does not, by the name that calls for each.
var natives = [][2]string{
	{"__lane_id", `unsigned __lane_id() { unsigned lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); return lane; }`},
	{"__float_to_half", `unsigned short __float_to_half(float x) { unsigned short h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }`},
	{"__double_to_half", `unsigned short __double_to_half(double x) { unsigned short h; asm("cvt.rn.f16.f64 %0, %1;" : "=h"(h) : "d"(x)); return h; }`},
	{"__half_to_float", `float __half_to_float(unsigned short h) { float x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }`},
	{"__half_fma", `unsigned short __half_fma(unsigned short a, unsigned short b, unsigned short c) { asm("fma.rn.f16 %0, %0, %1, %2;" : "+h"(a) : "h"(b), "h"(c)); return a; }`},
	{"__assert_fail", `void __assert_fail(const char *text, const char *file, unsigned line, const char *function) { __assertfail(text, file, line, function, 1); }`},
	{"__quiet_nan", "constexpr float __quiet_nan = __builtin_bit_cast(float, 0x7fc00000u);"},
	{"__ballot", `unsigned __ballot(int vote) { return __ballot_sync(__activemask(), vote); }`},
	{"__any", `int __any(int vote) { return __any_sync(__activemask(), vote); }`},
	{"__all", `int __all(int vote) { return __all_sync(__activemask(), vote); }`},
	{"__shfl", `template <class T> auto __shfl(T v, int by, int width = 32) { return __shfl_sync(__activemask(), v, by, width); }`},
	{"__shfl_up", `template <class T> auto __shfl_up(T v, int by, int width = 32) { return __shfl_up_sync(__activemask(), v, by, width); }`},
	{"__shfl_down", `template <class T> auto __shfl_down(T v, int by, int width = 32) { return __shfl_down_sync(__activemask(), v, by, width); }`},
	{"__shfl_xor", `template <class T> auto __shfl_xor(T v, int by, int width = 32) { return __shfl_xor_sync(__activemask(), v, by, width); }`},
}

// respelled are words that NVRTC needs otherwise. Managed memory is ours to move.
var respelled = map[string]string{"__managed__": "__device__", "__null": "nullptr"}

// excerpt is the part of a program's text that one kernel needs.
type excerpt struct {
	Files  *preprocess.Files
	Text   *tree.Text
	byName map[string][]*tree.Declaration
	kept   map[*tree.Declaration]bool
	named  map[string]bool
}

// offered reports whether a declaration could go to the card.
func (e *excerpt) offered(d *tree.Declaration) bool {
	first := e.Text.Tokens[d.From]
	if d.HostOnly || d.Builtin || !e.Files.System(first.Pos) {
		return !d.HostOnly && !d.Builtin
	}
	if slices.ContainsFunc(d.Names, func(name string) bool { return slices.Contains(builtIn, name) }) {
		return false
	}
	header := path.Base(strings.Trim(e.Files.Position(first.Pos).File, "<>"))
	return slices.Contains(deviceHeaders, header) || first.Text == "using" && header == "math.h" ||
		first.Text == "typedef" && slices.Contains([]string{"unsigned", "signed"}, e.Text.Tokens[d.From+1].Text)
}

// each visits the tokens of a declaration that the device needs.
func (e *excerpt) each(d *tree.Declaration, visit func(preprocess.Token)) {
	for i := d.From; i < d.To; {
		if end := e.Text.HostMembers[i]; end > i {
			i = end
			continue
		}
		visit(e.Text.Tokens[i])
		i++
	}
}

func (e *excerpt) need(name string) {
	if e.named[name] {
		return
	}
	e.named[name] = true
	for _, d := range e.byName[name] {
		e.keep(d)
	}
}

func (e *excerpt) keep(d *tree.Declaration) {
	if !e.kept[d] {
		e.kept[d] = true
		e.each(d, func(t preprocess.Token) { e.need(t.Text) })
	}
}

func isWordPart(c rune) bool {
	return c == '_' || c > '~' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// sourceFor returns CUDA C++ in which the expression entry names a kernel, and the words that it uses.
func sourceFor(files *preprocess.Files, text *tree.Text, entry string) (string, map[string]bool) {
	e := &excerpt{Files: files, Text: text, byName: map[string][]*tree.Declaration{}, kept: map[*tree.Declaration]bool{}, named: map[string]bool{}}
	var always []*tree.Declaration
	for _, d := range text.Declarations {
		if d.From == d.To || !e.offered(d) {
			continue
		}
		for _, name := range d.Names {
			e.byName[name] = append(e.byName[name], d)
		}
		// Nothing names these, so they must be there in case.
		isOperator := len(d.Names) == 1 && strings.HasPrefix(d.Names[0], "operator") && d.Namespaces == nil
		if isOperator || d.Names == nil && text.Tokens[d.From].Text == "using" {
			always = append(always, d)
		}
	}
	for _, d := range always {
		e.keep(d)
	}
	for _, word := range strings.FieldsFunc(entry, func(c rune) bool { return !isWordPart(c) }) {
		e.need(word)
	}
	return e.write(), e.named
}

func (e *excerpt) write() string {
	var out strings.Builder
	for _, native := range natives {
		if e.named[native[0]] && e.byName[native[0]] == nil {
			out.WriteString(native[1] + "\n")
		}
	}
	opened := map[string]bool{}
	for _, d := range e.Text.Declarations {
		var open string
		for _, name := range d.Namespaces {
			open += "namespace " + name + " { "
		}
		// A namespace is there for using namespace, even if nothing in it is.
		if !e.kept[d] && (opened[open] || !slices.ContainsFunc(d.Namespaces, func(name string) bool { return e.named[name] })) {
			continue
		}
		opened[open] = true
		if out.WriteString(open); e.kept[d] {
			e.writeTokens(&out, d)
		}
		out.WriteString(strings.Repeat(" }", len(d.Namespaces)) + "\n")
	}
	return out.String()
}

// writeTokens keeps the user's lines, and their numbers for NVRTC's messages.
func (e *excerpt) writeTokens(out *strings.Builder, d *tree.Declaration) {
	line := 0
	e.each(d, func(t preprocess.Token) {
		if at := e.Files.Position(t.Pos); at.Line > line && !e.Files.System(t.Pos) {
			if line > 0 {
				out.WriteString("\n" + at.Text[:len(at.Text)-len(strings.TrimLeft(at.Text, " \t"))])
			}
			line, t.Space = at.Line, false
		} else if t.Space || wouldJoin(out.String(), t.Text) {
			out.WriteByte(' ')
		}
		switch {
		case t.Kind == preprocess.Pragma:
			fmt.Fprintf(out, "\n#pragma %s\n", t.Text)
		case respelled[t.Text] != "":
			out.WriteString(respelled[t.Text])
		default:
			out.WriteString(t.Text)
		}
	})
}

// wouldJoin reports whether a token could run into the text before it, as a macro's can.
func wouldJoin(before, token string) bool {
	const operators = "+-*/%&|^<>=!"
	if before == "" || token == "" {
		return false
	}
	last, first := rune(before[len(before)-1]), rune(token[0])
	return isWordPart(last) && isWordPart(first) || strings.ContainsRune(operators, last) && strings.ContainsRune(operators, first) && last != '*'
}

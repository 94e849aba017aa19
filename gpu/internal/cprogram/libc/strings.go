package libc

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"warpbook/gpu/internal/cprogram/process"
	"warpbook/internal/scalar"
)

// bytesPerStep is how much a native moves in the time of one of the machine's instructions.
const bytesPerStep = 2

func (l *Library) strings() process.Library {
	text := func(a args, i int) []byte { return l.Text(a.Pointer(i), math.MaxInt) }
	prefix := func(a args, i int) []byte { return l.Text(a.Pointer(i), int(min(a[2], math.MaxInt))) }
	// found returns a pointer to an index in the first argument, or null for -1.
	found := func(a args, index int) int {
		if index < 0 {
			return 0
		}
		return a.Int(0) + index
	}
	move := func(a args) int {
		from := l.Read(a.Pointer(1), a[2])
		l.Spend(copy(l.Write(a.Pointer(0), a[2]), from) / bytesPerStep)
		return a.Int(0)
	}
	put := func(a args, offset int, s []byte) int {
		l.PutString(a.Pointer(0).Add(offset), string(s))
		return a.Int(0)
	}
	duplicate := func(name string, s []byte) int {
		at := l.allocate(name, uint64(len(s)+1))
		if at != 0 {
			l.PutString(scalar.Pointer(at), string(s))
		}
		return at
	}
	return process.Library{
		"memcpy": move, "memmove": move,
		"memset": func(a args) int {
			data := l.Write(a.Pointer(0), a[2])
			process.Fill(data, byte(a[1]))
			l.Spend(len(data) / bytesPerStep)
			return a.Int(0)
		},
		"memcmp":      func(a args) int { return difference(l.Read(a.Pointer(0), a[2]), l.Read(a.Pointer(1), a[2])) },
		"memchr":      func(a args) int { return found(a, bytes.IndexByte(l.Read(a.Pointer(0), a[2]), byte(a[1]))) },
		"strlen":      func(a args) int { return len(text(a, 0)) },
		"strnlen":     func(a args) int { return len(l.Text(a.Pointer(0), int(min(a[1], math.MaxInt)))) },
		"strcmp":      func(a args) int { return difference(text(a, 0), text(a, 1)) },
		"strncmp":     func(a args) int { return difference(prefix(a, 0), prefix(a, 1)) },
		"strcasecmp":  func(a args) int { return difference(lower(text(a, 0)), lower(text(a, 1))) },
		"strncasecmp": func(a args) int { return difference(lower(prefix(a, 0)), lower(prefix(a, 1))) },
		"strcpy":      func(a args) int { return put(a, 0, text(a, 1)) },
		"strcat":      func(a args) int { return put(a, len(text(a, 0)), text(a, 1)) },
		"strncat":     func(a args) int { return put(a, len(text(a, 0)), prefix(a, 1)) },
		"strncpy": func(a args) int {
			from, to := prefix(a, 1), l.Write(a.Pointer(0), a[2])
			clear(to[copy(to, from):])
			return a.Int(0)
		},
		"strdup":  func(a args) int { return duplicate("strdup", text(a, 0)) },
		"strndup": func(a args) int { return duplicate("strndup", l.Text(a.Pointer(0), int(min(a[1], math.MaxInt)))) },
		"strchr":  func(a args) int { return found(a, strings.IndexByte(string(text(a, 0))+"\x00", byte(a[1]))) },
		"strrchr": func(a args) int { return found(a, strings.LastIndexByte(string(text(a, 0))+"\x00", byte(a[1]))) },
		"strstr":  func(a args) int { return found(a, bytes.Index(text(a, 0), text(a, 1))) },
		"strspn":  func(a args) int { return span(text(a, 0), text(a, 1), true) },
		"strcspn": func(a args) int { return span(text(a, 0), text(a, 1), false) },
		"strpbrk": func(a args) int {
			if n := span(text(a, 0), text(a, 1), false); n < len(text(a, 0)) {
				return found(a, n)
			}
			return 0
		},
		"strtok": func(a args) int { return l.strtok(a.Pointer(0), text(a, 1), &l.token) },
		"strtok_r": func(a args) int {
			rest := scalar.Pointer(l.Load(a.Pointer(2), 8))
			token := l.strtok(a.Pointer(0), text(a, 1), &rest)
			l.Put(a.Pointer(2), 8, int(rest))
			return token
		},
		"strerror": func(a args) int { return int(l.Constant(errorText(a.Int(0)))) },
	}
}

func errorText(errno int) string {
	if text, found := errorTexts[errno]; found {
		return text
	}
	return fmt.Sprint("Unknown error ", errno)
}

// difference is that of the first bytes that differ, with a zero after each end.
func difference(a, b []byte) int {
	for i := range max(len(a), len(b)) {
		var x, y int
		if i < len(a) {
			x = int(a[i])
		}
		if i < len(b) {
			y = int(b[i])
		}
		if x != y {
			return x - y
		}
	}
	return 0
}

func lower(s []byte) []byte {
	out := make([]byte, len(s))
	for i, c := range s {
		out[i] = byte(toLower(int(c)))
	}
	return out
}

// span counts the bytes at the start of s that are in the set, or that are not.
func span(s, set []byte, in bool) int {
	n := 0
	for n < len(s) && bytes.IndexByte(set, s[n]) >= 0 == in {
		n++
	}
	return n
}

func (l *Library) strtok(s scalar.Pointer, separators []byte, rest *scalar.Pointer) int {
	if s == 0 {
		s = *rest
	}
	text := l.Text(s, math.MaxInt)
	start := span(text, separators, true)
	end := start + span(text[start:], separators, false)
	if *rest = s.Add(min(end+1, len(text))); start == end {
		return 0
	}
	l.Put(s.Add(end), 1, 0)
	return int(s.Add(start))
}

func within(c int, low, high byte) bool { return int(low) <= c && c <= int(high) }

func toLower(c int) int {
	if within(c, 'A', 'Z') {
		return c | 0x20
	}
	return c
}

func isSpace(c int) bool { return c == ' ' || within(c, '\t', '\r') }

func characters() process.Library {
	alpha := func(c int) bool { return within(toLower(c), 'a', 'z') }
	alnum := func(c int) bool { return alpha(c) || within(c, '0', '9') }
	library := process.Library{
		"tolower": func(a args) int { return toLower(a.Int(0)) },
		"toupper": func(a args) int { return a.Int(0) &^ (0x20 * process.Bool(within(a.Int(0), 'a', 'z'))) },
	}
	for name, test := range map[string]func(int) bool{
		"isalpha": alpha, "isalnum": alnum, "isspace": isSpace,
		"isdigit":  func(c int) bool { return within(c, '0', '9') },
		"isxdigit": func(c int) bool { return within(c, '0', '9') || within(toLower(c), 'a', 'f') },
		"islower":  func(c int) bool { return within(c, 'a', 'z') },
		"isupper":  func(c int) bool { return within(c, 'A', 'Z') },
		"isblank":  func(c int) bool { return c == ' ' || c == '\t' },
		"iscntrl":  func(c int) bool { return within(c, 0, 31) || c == 127 },
		"isprint":  func(c int) bool { return within(c, ' ', '~') },
		"isgraph":  func(c int) bool { return within(c, '!', '~') },
		"ispunct":  func(c int) bool { return within(c, '!', '~') && !alnum(c) },
	} {
		library[name] = func(a args) int { return process.Bool(test(a.Int(0))) }
	}
	return library
}

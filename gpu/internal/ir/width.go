package ir

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// MaxWidth is the largest width or precision in a format. Each of a warp's threads would
// print that much, for each element of an array, with no look at an interrupt.
const MaxWidth = 1000

var (
	verbs   = regexp.MustCompile(`%[-+# 0-9.*\[\]]*.?`)
	numbers = regexp.MustCompile(`\[\d+\]|\d+|\*`)
)

// TooWide returns the first verb of a format whose width or precision is over the limit, or "".
func TooWide(format string) string {
	for _, verb := range verbs.FindAllString(format, -1) {
		for _, number := range numbers.FindAllString(verb, -1) {
			if n, _ := strconv.Atoi(number); n > MaxWidth {
				return verb
			}
		}
	}
	return ""
}

// RefuseWideStars spoils each argument that a * takes and that is over the limit, so that
// fmt prints %!(BADWIDTH), as it does past its own.
func RefuseWideStars(format string, args []any) {
	if !strings.Contains(format, "*") {
		return
	}
	next := 0
	for _, verb := range verbs.FindAllString(format, -1) {
		for _, part := range numbers.FindAllString(verb, -1) {
			switch part[0] {
			case '[':
				next, _ = strconv.Atoi(part[1 : len(part)-1])
				next--
			case '*':
				if next >= 0 && next < len(args) && isWide(reflect.ValueOf(args[next])) {
					args[next] = nil
				}
				next++
			}
		}
		if verb[len(verb)-1] != '%' {
			next++
		}
	}
}

func isWide(v reflect.Value) bool {
	return v.CanInt() && (v.Int() > MaxWidth || v.Int() < -MaxWidth) || v.CanUint() && v.Uint() > MaxWidth
}

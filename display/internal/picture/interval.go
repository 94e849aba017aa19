package picture

import (
	"fmt"
	"iter"
	"strings"

	"warpbook/internal/plural"
)

// interval is the numbers from lo up to hi.
type interval struct{ lo, hi int }

func (r interval) len() int       { return r.hi - r.lo }
func (r interval) has(i int) bool { return r.lo <= i && i < r.hi }

// String writes "5" or "5–7", with the last number, as people do.
func (r interval) String() string {
	if r.len() == 1 {
		return fmt.Sprint(r.lo)
	}
	return fmt.Sprintf("%d–%d", r.lo, r.hi-1)
}

// named writes "lane 5" or "lanes 5–7".
func (r interval) named(what string) string { return plural.Noun(r.len(), what) + " " + r.String() }

// runs cuts the numbers below n into the longest intervals that have one key.
func runs[K comparable](n int, key func(int) K) iter.Seq2[interval, K] {
	return func(yield func(interval, K) bool) {
		for lo := 0; lo < n; {
			k, hi := key(lo), lo+1
			for hi < n && key(hi) == k {
				hi++
			}
			if !yield(interval{lo, hi}, k) {
				return
			}
			lo = hi
		}
	}
}

// numbered writes sorted numbers briefly: "lane 3", "lanes 0–15, 20" or "lanes 0, 2, … 30".
func numbered(what string, numbers []int) string {
	n := len(numbers)
	if n > 4 && evenlySpaced(numbers) && numbers[1]-numbers[0] > 1 {
		return fmt.Sprintf("%ss %d, %d, … %d", what, numbers[0], numbers[1], numbers[n-1])
	}
	var parts []string
	for r := range runs(n, func(i int) int { return numbers[i] - i }) {
		if len(parts) == 16 {
			parts = append(parts, fmt.Sprintf("and %d more", n-r.lo))
			break
		}
		parts = append(parts, interval{numbers[r.lo], numbers[r.hi-1] + 1}.String())
	}
	return plural.Noun(n, what) + " " + strings.Join(parts, ", ")
}

func evenlySpaced(numbers []int) bool {
	for i := 2; i < len(numbers); i++ {
		if numbers[i]-numbers[i-1] != numbers[1]-numbers[0] {
			return false
		}
	}
	return true
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

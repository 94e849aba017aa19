// Package plural writes English nouns with their number. It is for regular nouns.
package plural

import "strconv"

// Noun writes "block" for 1, and "blocks" otherwise.
func Noun(n int, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}

// Count writes "1 block" or "8 blocks". Figures have no separators, so that they can be
// searched for and pasted into a cell.
func Count(n int, singular string) string { return strconv.Itoa(n) + " " + Noun(n, singular) }

// Package spelling guesses which name a misspelt one stands for.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is closest to text, or "" if none is close. Case and
// underscores at the ends count for little. Of names that are equally close the first wins.
func Nearest(text string, known []string) (nearest string) {
	plain := func(name string) string { return strings.ToLower(strings.Trim(name, "_")) }
	wanted := plain(text)
	best := min((len(wanted)+1)/3, 3) + 1
	if len(wanted) < 3 {
		best = 1
	}
	for _, name := range known {
		if name == text || max(len(name)-len(text), len(text)-len(name)) > 6 {
			continue
		}
		if distance := levenshtein.ComputeDistance(wanted, plain(name)); distance < best {
			best, nearest = distance, name
		}
	}
	return nearest
}

// Package notebooks holds the course.
package notebooks

import "embed"

// Lessons has the notebooks that students get. The homework folder is left out on
// purpose: it has the solutions, and a student can read anything in the binary.
//
//go:embed *.ipynb
var Lessons embed.FS

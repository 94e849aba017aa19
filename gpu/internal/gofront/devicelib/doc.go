// Package devicelib has the functions of gpu, math and math/bits that are no single IR
// operation, written in the kernel language under their own names. The compiler reads
// them as source; they are compiled as Go to be tested against the originals, or to be them.
package devicelib

import _ "embed"

// Source is the text of the functions.
//
//go:embed devicelib.go
var Source string

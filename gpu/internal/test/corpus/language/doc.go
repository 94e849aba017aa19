// Package language has a function for each construct of the kernel language. Tests run
// each on a device, from its source, and as compiled Go, and compare what they leave in r.
// No file uses another.
package language

// Case computes eight results from two numbers.
type Case func(x, y int, r []int)

// Cases has every exported function of the other files.
var Cases = map[string]Case{
	"Arrays":         Arrays,
	"BitCounts":      BitCounts,
	"Branches":       Branches,
	"CallOrder":      CallOrder,
	"Closures":       Closures,
	"Compound":       Compound,
	"Constants":      Constants,
	"Conversions":    Conversions,
	"Fallthrough":    Fallthrough,
	"Float32":        Float32,
	"Float64":        Float64,
	"FloatParts":     FloatParts,
	"Generics":       Generics,
	"Labels":         Labels,
	"Loops":          Loops,
	"Methods":        Methods,
	"Pointers":       Pointers,
	"RangeArrays":    RangeArrays,
	"RangeNumbers":   RangeNumbers,
	"Results":        Results,
	"Rounding":       Rounding,
	"Shifts":         Shifts,
	"ShortCircuits":  ShortCircuits,
	"Slices":         Slices,
	"Structs":        Structs,
	"Switches":       Switches,
	"Tuples":         Tuples,
	"WideArithmetic": WideArithmetic,
	"Widths":         Widths,
}

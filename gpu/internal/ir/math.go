package ir

// MathFunc names a function of scalars.
type MathFunc string

// Functions whose result is exact, and so the same on both back ends. Unless noted,
// arguments and result have one type.
const (
	Min         MathFunc = "Min" // of two numbers, as Go's built-in: NaN wins and -0 is below +0
	Max         MathFunc = "Max"
	Abs         MathFunc = "Abs" // of any number
	Sqrt        MathFunc = "Sqrt"
	Floor       MathFunc = "Floor"
	Ceil        MathFunc = "Ceil"
	Trunc       MathFunc = "Trunc"
	Round       MathFunc = "Round"
	RoundToEven MathFunc = "RoundToEven"
	FMA         MathFunc = "FMA"
	Copysign    MathFunc = "Copysign"
	Mod         MathFunc = "Mod"
	Remainder   MathFunc = "Remainder"
	FMin        MathFunc = "FMin" // of two floats, as C's fmin: a NaN is ignored, and -0 is below +0
	FMax        MathFunc = "FMax"
	Nextafter   MathFunc = "Nextafter"
	Logb        MathFunc = "Logb"
	Ldexp       MathFunc = "Ldexp" // the exponent is a float too

	Bitcast       MathFunc = "Bitcast"   // between a float and the unsigned integer of its size
	OnesCount     MathFunc = "OnesCount" // of any unsigned integer, as an int64; so are the next two
	LeadingZeros  MathFunc = "LeadingZeros"
	TrailingZeros MathFunc = "TrailingZeros"
	Reverse       MathFunc = "Reverse" // the bits of any unsigned integer
	MulHigh       MathFunc = "MulHigh" // the high half of the product of two integers
)

// Functions of IEEE 754 binary16 numbers, which are held in a uint16. They round once, to
// even, and every NaN that they make is 0x7fff, as on a card.
const (
	ToHalf   MathFunc = "ToHalf"   // of either float
	FromHalf MathFunc = "FromHalf" // to a float32
	HalfAdd  MathFunc = "HalfAdd"
	HalfSub  MathFunc = "HalfSub"
	HalfMul  MathFunc = "HalfMul"
	HalfFMA  MathFunc = "HalfFMA"
)

// Functions of floats, as in Go's math, whose last bits may differ between back ends.
// Pow, Atan2 and Hypot take two arguments.
const (
	Exp     MathFunc = "Exp"
	Exp2    MathFunc = "Exp2"
	Expm1   MathFunc = "Expm1"
	Log     MathFunc = "Log"
	Log2    MathFunc = "Log2"
	Log10   MathFunc = "Log10"
	Log1p   MathFunc = "Log1p"
	Cbrt    MathFunc = "Cbrt"
	Sin     MathFunc = "Sin"
	Cos     MathFunc = "Cos"
	Tan     MathFunc = "Tan"
	Asin    MathFunc = "Asin"
	Acos    MathFunc = "Acos"
	Atan    MathFunc = "Atan"
	Sinh    MathFunc = "Sinh"
	Cosh    MathFunc = "Cosh"
	Tanh    MathFunc = "Tanh"
	Asinh   MathFunc = "Asinh"
	Acosh   MathFunc = "Acosh"
	Atanh   MathFunc = "Atanh"
	Erf     MathFunc = "Erf"
	Erfc    MathFunc = "Erfc"
	Gamma   MathFunc = "Gamma"
	Lgamma  MathFunc = "Lgamma" // without the sign
	Erfinv  MathFunc = "Erfinv"
	Erfcinv MathFunc = "Erfcinv"
	Exp10   MathFunc = "Exp10"
	Rsqrt   MathFunc = "Rsqrt" // 1/√x
	Sinpi   MathFunc = "Sinpi" // sin(πx)
	Cospi   MathFunc = "Cospi"
	Pow     MathFunc = "Pow"
	Atan2   MathFunc = "Atan2"
	Hypot   MathFunc = "Hypot"
)

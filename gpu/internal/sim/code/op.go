package code

// Op is what an instruction does.
type Op uint8

// The operations.
const (
	// These are Dst = Func(A, B). The machine knows shortcuts for all but Apply and Compare.
	Apply Op = iota
	Add
	Sub
	Mul
	Shl
	Div
	Rem
	Shr
	And
	Extend
	Min
	Max
	Less    // of signed integers; like the next two, inverted if Not
	Equal   // of integers
	Compare // any other comparison

	Move     // Dst = A
	Logic    // Dst = A Logic B on bools, inverted if Not
	FromBool // Dst = 1 where A, else 0
	FMA      // Dst = A·B + C

	// An address is A + Offset + Scale·B. If it is Bounded, B must be below C.
	Resolve // A is an ir.Raw: check the Extent, and Dst = the address that A stands for
	Address // Dst = the address
	Load    // Dst = what is at the address
	Store   // what is at the address = D
	Atomic  // Dst = Atomic(the address, D); a compare-and-swap expects Args[0]

	Guard   // lanes where A is false stop with the site's fault, which shows Args
	Print   // Args are printed, or are the message of a panic
	Branch  // lanes where A is false go to Target
	Jump    // go to Target, which is ahead
	Enter   // Loop is about to start
	Repeat  // go back to the head of Loop
	Exit    // the lanes end
	Barrier // Dst, if there is one, = how many threads arrive with A true
	Fence   // of the site's Scope
	Warp    // Dst = Warp(mask A, value B, lane C, width D)

	// These are only in observed programs.
	Line  // the lanes start the site's line
	Round // the lanes start a round of Loop
)

var ops = [...]struct {
	name string
	// operands is how many of A, B, C and D a listing shows.
	operands int
	// vector says that one loop of package vec computes the result from the operands.
	vector bool
	// addresses says that A, B and C are an address.
	addresses bool
	// steers says that the lanes go elsewhere, or wait, whatever the operands are.
	steers bool
}{
	Apply:    {name: "apply", operands: 2, vector: true},
	Add:      {name: "add", operands: 2, vector: true},
	Sub:      {name: "sub", operands: 2, vector: true},
	Mul:      {name: "mul", operands: 2, vector: true},
	Shl:      {name: "shl", operands: 2, vector: true},
	Div:      {name: "div", operands: 2, vector: true},
	Rem:      {name: "rem", operands: 2, vector: true},
	Shr:      {name: "shr", operands: 2, vector: true},
	And:      {name: "and", operands: 2, vector: true},
	Extend:   {name: "extend", operands: 2, vector: true},
	Min:      {name: "min", operands: 2, vector: true},
	Max:      {name: "max", operands: 2, vector: true},
	Less:     {name: "less", operands: 2, vector: true},
	Equal:    {name: "equal", operands: 2, vector: true},
	Compare:  {name: "compare", operands: 2, vector: true},
	Move:     {name: "move", operands: 1, vector: true},
	Logic:    {name: "logic", operands: 2},
	FromBool: {name: "fromBool", operands: 1},
	FMA:      {name: "fma", operands: 3, vector: true},
	Resolve:  {name: "resolve", addresses: true},
	Fence:    {name: "fence"},
	Address:  {name: "address", addresses: true},
	Load:     {name: "load", addresses: true},
	Store:    {name: "store", addresses: true},
	Atomic:   {name: "atomic", addresses: true},
	Guard:    {name: "guard", operands: 1},
	Print:    {name: "print"},
	Branch:   {name: "branch", operands: 1},
	Jump:     {name: "jump", steers: true},
	Enter:    {name: "enter"},
	Repeat:   {name: "repeat"},
	Exit:     {name: "exit", steers: true},
	Barrier:  {name: "barrier", operands: 1, steers: true},
	Warp:     {name: "warp", operands: 4},
	Line:     {name: "line"},
	Round:    {name: "round"},
}

func (op Op) String() string { return ops[op].name }

// Vector reports whether one loop of package vec computes op's result from its operands.
func (op Op) Vector() bool { return ops[op].vector }

// Addresses reports whether op has an address.
func (op Op) Addresses() bool { return ops[op].addresses }

// Class is how an access can conflict with others.
type Class uint8

// The classes, and how many there are.
const (
	Read Class = iota
	Write
	AtomicRead
	AtomicWrite
	Classes
)

var classes = [Classes]struct{ changes, atomic bool }{
	Read:        {},
	Write:       {changes: true},
	AtomicRead:  {atomic: true},
	AtomicWrite: {changes: true, atomic: true},
}

// Changes reports whether an access of this class can change memory.
func (c Class) Changes() bool { return classes[c].changes }

// Atomic reports whether an access of this class is atomic.
func (c Class) Atomic() bool { return classes[c].atomic }

// Conflicts reports whether unordered accesses of the two classes are a race.
func (c Class) Conflicts(d Class) bool {
	return (c.Changes() || d.Changes()) && (!c.Atomic() || !d.Atomic())
}

package job

// Call is a launch of a kernel in CUDA C as a card takes it: by its own text, not its IR.
type Call struct {
	Text         func() *Text
	Args         [][]byte // the bytes of each of the function's parameters
	DynamicBytes int      // of shared memory
}

// Text is a kernel in CUDA C, with all that it uses.
type Text struct {
	Source string
	Entry  string // an expression that names it
	// Bindings say how the card's addresses reach it.
	Bindings []Binding
	// MovesPointers says that it follows or stores pointers in memory, which must then be the card's.
	MovesPointers bool
	// WhyNot, if set, ends the sentence "It runs on the simulator, because …".
	WhyNot string
}

// Binding says where the address of a slice Param goes: into the bytes of an argument, unless
// the Param is the variable of the module that Global names.
type Binding struct {
	Param            int
	Argument, Offset int
	Global           string
}

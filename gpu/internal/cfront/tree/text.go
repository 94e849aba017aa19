package tree

import "warpbook/gpu/internal/cfront/preprocess"

// Text is a file's preprocessed text, cut into its declarations, so that NVIDIA's
// compiler can be given the device's part as the user wrote it.
type Text struct {
	Tokens       []preprocess.Token
	Declarations []*Declaration
	// HostMembers maps the first token of each method that only the host can call to the one after its last.
	HostMembers map[int]int
}

// Declaration is one that stands directly in a namespace.
type Declaration struct {
	From, To   int      // in Text.Tokens
	Namespaces []string // from the outermost
	Names      []string // that it declares, or defines a member of; none for using namespace
	HostOnly   bool
	Builtin    bool // it declares a function that has no body
}

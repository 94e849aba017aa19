package gofront

import (
	"go/types"

	"warpbook/internal/cell/typed"
)

// Prelude returns the packages that source can import.
func Prelude() map[string]*types.Package { return prelude() }

// Declaration finds a function, without instantiating it if it is generic.
func Declaration(text, name string) (typed.Program, *typed.Func, error) {
	f, err := load(text)
	if err != nil {
		return nil, nil, err
	}
	return f, f.funcs[f.pkg.Scope().Lookup(name).(*types.Func)], nil
}

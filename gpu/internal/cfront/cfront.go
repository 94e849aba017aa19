// Package cfront compiles CUDA C++ to a typed tree, with headers of its own.
//
// The text goes through preprocess and parse. From the tree, hostcode makes code for the
// scalar machine and devicecode makes IR.
package cfront

import (
	"context"
	"embed"
	"io/fs"
	"slices"

	"warpbook/gpu/internal/cfront/parse"
	"warpbook/gpu/internal/cfront/preprocess"
	"warpbook/gpu/internal/cfront/tree"
)

//go:embed include
var embedded embed.FS

var headers, _ = fs.Sub(embedded, "include") // it fails only for a malformed name

// Options are those of a compiler's command line.
type Options struct {
	Dir         string // the file's folder, where its own headers are
	IncludeDirs []string
	Defines     []string // NAME or NAME=VALUE
	// Arch is the value of __CUDA_ARCH__ in device code, such as "750", which is the default.
	Arch string
}

// Compile compiles a file that messages call name. The error is a source.Errors, or ctx's.
func Compile(ctx context.Context, name, text string, o Options) (*tree.Program, error) {
	host, usesArch, err := compile(ctx, name, text, o)
	if err != nil || !usesArch {
		return host, err
	}
	if o.Arch == "" {
		o.Arch = "750"
	}
	o.Defines = append(slices.Clip(o.Defines), "__CUDA_ARCH__="+o.Arch)
	if host.Device, _, err = compile(ctx, name, text, o); err != nil {
		return nil, err
	}
	return host, nil
}

func compile(ctx context.Context, name, text string, o Options) (program *tree.Program, usesArch bool, err error) {
	tokens, err := preprocess.Run(ctx, name, text, preprocess.Options{
		Dir: o.Dir, IncludeDirs: o.IncludeDirs, Defines: o.Defines, System: headers, Prelude: "prelude.h", Missing: missingHeader,
	})
	if err != nil {
		return nil, false, err
	}
	program, err = parse.Program(ctx, tokens, parse.Options{Unknown: unknownName})
	return program, tokens.UsesArch, err
}

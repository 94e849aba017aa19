// Package dl loads shared libraries and calls their functions, so that nothing of CUDA
// is needed to build. It is the only use of cgo; without cgo, and outside Linux, Open fails.
//
// It can call a function of up to eleven integers and pointers that returns an int. All
// of CUDA's driver API and NVRTC that Warpbook uses is of that kind.
package dl

import "errors"

// ErrUnsupported is Open's error in a build that cannot load libraries.
var ErrUnsupported = errors.New("this build of Warpbook has no CUDA support, which takes Linux and CGO_ENABLED=1")

// Library is a loaded library. It is never unloaded.
type Library struct{ handle uintptr }

// Func is a function of a library.
type Func struct {
	Name    string
	address uintptr
}

// Call calls f. An argument that is written as uintptr(unsafe.Pointer(p)) stays where
// it is until the call returns.
//
//go:uintptrescapes
func (f Func) Call(args ...uintptr) int { return f.Quick(args...) }

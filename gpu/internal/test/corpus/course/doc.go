// Package course has the kernels of a first GPU course. Tests read each file as source
// for gpu.Compile, so no file uses another. They are also compiled as Go, to be vetted.
//
// Every barrier here is needed: a test takes each one out and expects a finding.
package course

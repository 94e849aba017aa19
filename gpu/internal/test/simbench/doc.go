// Package simbench holds the benchmarks of the simulator, beside serial Go and beside
// other GPU simulators. docs/performance.md has the commands and their figures.
package simbench

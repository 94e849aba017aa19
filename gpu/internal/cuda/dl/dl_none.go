//go:build !linux || !cgo

package dl

// Open fails with [ErrUnsupported].
func Open(string) (Library, error) { return Library{}, ErrUnsupported }

// Find fails, as no library can be loaded.
func (l Library) Find(name string) (Func, error) { return Func{name, l.handle}, ErrUnsupported }

// Quick is out of reach, as there are no functions.
func (f Func) Quick(...uintptr) int { panic("dl: " + f.Name + " was never loaded") }

// String is out of reach, as no function can have returned a string.
func String(*byte) string { panic("dl: no library was loaded") }

// MendSignals has nothing to mend.
func MendSignals() {}

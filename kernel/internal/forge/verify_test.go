package forge

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func TestThisReleasePassesVerify(t *testing.T) {
	if err := Verify(); err != nil {
		t.Fatal(err)
	}
}

// Each row stands for a release that adds a word to the descriptors of one kind.
func TestVerifyNoticesAnAddedField(t *testing.T) {
	const copied = 256
	for _, c := range []struct {
		kind    reflect.Kind
		at      uintptr
		subject string
	}{
		{reflect.Invalid, 0, ""}, // a faithful copy passes
		{reflect.Int, 2 * word, "the start of a type"},
		{reflect.Int, headerSize - word, "the start of a type"},
		{reflect.Chan, headerSize, "the kinds of type"},
		{reflect.Struct, headerSize, "the kinds of type"},
		{reflect.Int, headerSize + unsafe.Sizeof(uncommon{}), "method tables"},
		{reflect.Func, headerSize + word + unsafe.Sizeof(uncommon{}), "the parameters of a function"},
	} {
		err := verify(func(t reflect.Type) unsafe.Pointer {
			memory := slices.Clone(unsafe.Slice((*byte)(descriptor(t)), copied))
			if t.Kind() == c.kind {
				memory = slices.Insert(memory, int(c.at), make([]byte, word)...)
			}
			return unsafe.Pointer(&memory[0])
		})
		if (err != nil) != (c.subject != "") || err != nil && !strings.Contains(err.Error(), runtime.Version()+", which lays out "+c.subject) {
			t.Errorf("a word at %d in each %s: got %v, want a complaint about %q", c.at, c.kind, err, c.subject)
		}
	}
}

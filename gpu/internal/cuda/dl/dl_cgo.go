//go:build linux && cgo

package dl

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

typedef uintptr_t word;
typedef struct { word at[11]; } words;

// The error belongs to the thread, so it is read in the same call.
static word open_library(const char *name, char **error) {
	void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
	*error = handle ? NULL : dlerror();
	return (word)handle;
}

static word find(word handle, const char *name) { return (word)dlsym((void *)handle, name); }

// On every 64-bit Linux ABI, a function ignores the arguments that it does not declare.
static int call(word f, words a) {
	return ((int (*)(word, word, word, word, word, word, word, word, word, word, word))f)(
		a.at[0], a.at[1], a.at[2], a.at[3], a.at[4], a.at[5], a.at[6], a.at[7], a.at[8], a.at[9], a.at[10]);
}

static void use_signal_stack(int signal) {
	struct sigaction action;
	if (sigaction(signal, NULL, &action) == 0 && !(action.sa_flags & SA_ONSTACK)) {
		action.sa_flags |= SA_ONSTACK;
		sigaction(signal, &action, NULL);
	}
}
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// Open loads a library by its path, or by its name from the loader's path.
func Open(name string) (Library, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	var message *C.char
	handle := C.open_library(text, &message)
	if handle == 0 {
		return Library{}, errors.New(C.GoString(message))
	}
	return Library{uintptr(handle)}, nil
}

// Find returns a function.
func (l Library) Find(name string) (Func, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	address := C.find(C.word(l.handle), text)
	if address == 0 {
		return Func{}, fmt.Errorf("it has no %s", name)
	}
	return Func{name, uintptr(address)}, nil
}

// Quick is [Func.Call] without its allocations. An argument may point only into an
// object that is on the heap, and that the caller keeps alive.
func (f Func) Quick(args ...uintptr) int {
	var words C.words
	for i, arg := range args {
		words.at[i] = C.word(arg)
	}
	return int(C.call(C.word(f.address), words))
}

// String returns a copy of the C string at p.
func String(p *byte) string { return C.GoString((*C.char)(unsafe.Pointer(p))) }

// MendSignals undoes what a library does by putting Go's handlers back with signal(): they
// lose SA_ONSTACK, and Go then crashes at the next interrupt.
func MendSignals() {
	C.use_signal_stack(C.SIGINT)
	C.use_signal_stack(C.SIGTERM)
}

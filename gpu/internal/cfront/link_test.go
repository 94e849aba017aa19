package cfront_test

import (
	"strings"
	"testing"

	"warpbook/gpu/internal/cfront"
	"warpbook/gpu/internal/cprogram"
)

const shared = `#include <iostream>
struct Pair { int a, b; int sum() const; };
inline int next() { static int n; return ++n; }
extern int total;
extern const int limit;
extern "C" void gold(Pair p);
template <class T> void run(T *v);
__global__ void kernel(int *v);
`

func TestFilesAreLinked(t *testing.T) {
	program, err := cfront.Compile(t.Context(), "main.cu", shared+`
		static int own = 1;
		static int helper() { return own; }
		int (*choice)() = helper, *place = &total;
		int main() {
			int *v; cudaMallocManaged(&v, 4); *v = 0;
			run(v); kernel<<<1, 1>>>(v); cudaDeviceSynchronize();
			std::cout << std::hex; next(); gold({8, 9});
			std::cout << *v << ' ' << choice() << ' ' << next() << ' ' << *place << ' ' << limit;
		}`, cfront.Options{More: []cfront.File{
		{Name: "kernel.cu", Text: shared + `
			static __device__ int own = 100;
			__global__ void kernel(int *v) {
			#ifdef __CUDA_ARCH__
				*v += own;
			#endif
			}
			template <class T> void run(T *v) { kernel<<<1, 1>>>(v); }
			template void run<int>(int *);`},
		{Name: "gold.cpp", Text: shared + `
			static int own = 2;
			static int helper() { return own; }
			int total = 5, (*other)() = helper;
			extern const int limit = 7;
			int Pair::sum() const { return a + b; }
			void gold(Pair p) { total += other() + next(); std::cout << p.sum() << ' '; }`},
	}})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if result, err := cprogram.Run(t.Context(), program, cprogram.Options{Stdout: &out}); err != nil || result.Failed() || out.String() != "11 c8 1 3 9 7" {
		t.Errorf("got %q, %v, %+v", &out, err, result.Findings)
	}
}

func TestWhatNoFileDefinesIsRefused(t *testing.T) {
	_, err := cfront.Compile(t.Context(), "a.cu", "int f();\nint main() { return f(); }", cfront.Options{More: []cfront.File{
		{Name: "b.cu", Text: "static int f() { return 1; }\nint main() {}"},
	}})
	if err == nil || !strings.Contains(err.Error(), "a.cu:2:21: f is declared on line 1, but has no body") || !strings.Contains(err.Error(), "b.cu:2:5: main is defined twice") {
		t.Errorf("got %v", err)
	}
}

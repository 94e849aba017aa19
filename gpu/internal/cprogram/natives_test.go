package cprogram

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"warpbook/gpu/internal/cfront"
)

// declarations returns the name and parameters of each native that the headers declare for the host.
func declarations(t *testing.T, headers ...string) (found [][]string) {
	native := regexp.MustCompile(`(?m)^\w[\w ]*[ *](\w+)\(([^{;]*)\);`)
	for _, header := range headers {
		found = append(found, native.FindAllStringSubmatch(read(t, "../cfront/include/"+header), -1)...)
	}
	return found
}

// A student's wrong call must end in an error code, a finding or a crash of the program, never of the worker.
func TestNoArgumentsMakeANativePanic(t *testing.T) {
	const start = `#include <ctype.h>
		#include <sys/time.h>
		#include <pthread.h>
		__constant__ int table[4];
		__global__ void kernel(int *v) { if (v) *v = 1; }
		long callback(long a, long b) { return a - b; }
		struct Any {
			long bits;
			template <class T> T as() { T v; memset(&v, 0, sizeof v); memcpy(&v, &bits, sizeof v < 8 ? sizeof v : 8); return v; }
		};
		template <class R, class... P> void call(R (*f)(P...), Any *a) { int i = 0; f(((void)sizeof(P), a[i++].as<P>())...); }
		int main(int argc, char **argv) {
			static long zeros[128];
			char text[] = "%s%d 12", *heap = (char *)malloc(40), *freed = (char *)malloc(8); free(freed);
			void *device, *managed, *pinned; cudaMalloc(&device, 64); cudaMallocManaged(&managed, 64); cudaMallocHost(&pinned, 64);
			cudaStream_t stream; cudaStreamCreate(&stream); cudaEvent_t event; cudaEventCreate(&event); cudaGraph_t graph; cudaGraphCreate(&graph, 0);
			long pool[] = {0, 0, 1, 2, 3, 4, 64, -1, 1L << 40, 1L << 63, (long)zeros, (long)zeros, (long)zeros, (long)text, (long)"r", (long)heap, (long)(heap + 39),
				(long)(heap - 1), (long)freed, (long)device, (long)device + 61, (long)managed, (long)pinned, (long)stream, (long)event, (long)graph,
				(long)table, (long)kernel, (long)callback, (long)stdout, (long)stdin};
			Any a[12];
			srand(atoi(argv[2]));
			for (Any &one : a) one.bits = pool[rand() % (sizeof pool / 8)];
			switch (atoi(argv[1])) {
	`
	// These take a path, wait, or cannot have their address taken.
	skipped := regexp.MustCompile(`^(f(re)?open|remove|rename|nanosleep|.*printf|.*scanf)$`)
	text, all := start, declarations(t, "stdio.h", "stdlib.h", "string.h", "time.h", "ctype.h", "pthread.h", "cuda_runtime_api.h")
	for i, d := range all {
		if !skipped.MatchString(d[1]) {
			params := regexp.MustCompile(` = \w+`).ReplaceAllString(d[2], "")
			result := strings.TrimPrefix(d[0][:strings.Index(d[0], d[1]+"(")], "__host__ __device__ ")
			text += fmt.Sprintf("case %d: { %s(*f)(%s) = %s; call(f, a); break; }\n", i, result, params, d[1])
		}
	}
	program, err := cfront.Compile(t.Context(), "x.cu", text+"}}", cfront.Options{})
	if err != nil || len(all) < 200 {
		t.Fatal(len(all), err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 * *seeds {
		i, seed := random.IntN(len(all)), random.Int32()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		func() {
			defer cancel()
			defer func() {
				if r := recover(); r != nil {
					t.Errorf("%s with seed %d: %v", all[i][1], seed, r)
				}
			}()
			if _, err := Run(ctx, program, Options{Args: []string{"x", fmt.Sprint(i), fmt.Sprint(seed)}, Dir: t.TempDir(), Stdout: io.Discard}); err != nil {
				t.Errorf("%s with seed %d: %v", all[i][1], seed, err)
			}
		}()
	}
}

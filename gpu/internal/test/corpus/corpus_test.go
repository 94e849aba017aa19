package corpus_test

import (
	"slices"
	"testing"

	"warpbook/gpu/internal/ir"
	"warpbook/gpu/internal/test/corpus"
)

func TestEveryKernelCompilesToValidIR(t *testing.T) {
	kernels := slices.Concat(corpus.Course(), corpus.Language())
	for seed := range 100 {
		kernels = append(kernels, corpus.Random(seed))
	}
	for _, k := range kernels {
		lowered, err := k.IR()
		if err == nil {
			err = ir.Verify(lowered)
		}
		if err != nil {
			t.Errorf("%s: %v", k.Name, err)
		}
	}
}

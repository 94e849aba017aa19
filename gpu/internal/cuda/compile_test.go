package cuda

import (
	"errors"
	"os"
	"strings"
	"testing"

	"warpbook/gpu/internal/corpus"
	"warpbook/gpu/internal/emit"
	"warpbook/gpu/internal/job"
	"warpbook/gpu/internal/prove"
	"warpbook/internal/device"
	"warpbook/internal/record"
	"warpbook/internal/testenv"
)

func needCompiler(t *testing.T, spec *device.Spec) *compiler {
	t.Helper()
	c, err := findCompiler(spec, 0)
	if errors.Is(err, ErrNoCompiler) {
		testenv.Missing(t, "%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return c
}

// anyJob makes up a launch for a kernel, in which every integer is 64.
func anyJob(t *testing.T, source corpus.Kernel) *job.Job {
	t.Helper()
	k, err := source.IR()
	if err != nil {
		t.Fatal(err)
	}
	j := &job.Job{Kernel: k, Shape: record.Shape{Grid: record.Dim{X: 4, Y: 4, Z: 1}, Block: record.Dim{X: 16, Y: 16, Z: 1}}}
	for _, p := range k.Params {
		arg := job.Arg{Value: make([]byte, p.Var.Of.Size), Len: 4096}
		if p.Var.Of.Kind.Integer() {
			arg.Value[0] = 64
		}
		j.Args = append(j.Args, arg)
	}
	for _, s := range k.Shared {
		j.Shared = append(j.Shared, job.SharedArray{Offset: j.SharedBytes, Len: 32})
		j.SharedBytes += 32 * s.Elem.Size
	}
	return j
}

// everyBuild returns each text that is written for a job.
func everyBuild(j *job.Job) map[string]string {
	k := prove.Prepare(j.Kernel)
	always := k.Always(j)
	return map[string]string{
		"plain":   emit.Plain(j),
		"tuned":   emit.Build(j, k.Assume(always, k.For(j)), false).Source,
		"general": emit.Build(j, always, false).Source,
		"owners":  emit.Build(j, always, true).Source,
	}
}

func compileEveryBuild(t *testing.T, j *job.Job, spec *device.Spec) {
	t.Helper()
	c := needCompiler(t, spec)
	for name, text := range everyBuild(j) {
		if _, err := c.compile(text, settingsFor(j, spec)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEveryBuildOfTheCorpusCompiles(t *testing.T) {
	kernels := append(corpus.Course(), corpus.Language()...)
	for seed := range 10 {
		kernels = append(kernels, corpus.Random(seed))
	}
	for i, k := range kernels {
		if os.Getenv("CI") != "true" && i%8 != 0 {
			continue // a sample keeps a test at the desk quick
		}
		t.Run(strings.TrimSuffix(k.Name, "Kernel"), func(t *testing.T) {
			t.Parallel()
			j := anyJob(t, k)
			j.FastMath = i%3 == 0
			compileEveryBuild(t, j, []*device.Spec{device.T4, device.H100}[i%2])
		})
	}
}

package emit

import (
	"flag"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"warpbook/gpu/internal/cuda/ranges"
	"warpbook/internal/run/record"
)

var update = flag.Bool("update", false, "rewrite the expected CUDA")

// Each NAME.go in the archive is followed by its plain text, NAME.cu, and perhaps by the
// kernel's own part of what a card runs, NAME.run.cu.
func TestCUDAIsAsWritten(t *testing.T) {
	const path = "testdata/golden.txt"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var source string
	for i, file := range archive.Files {
		if strings.HasSuffix(file.Name, ".go") {
			source = string(file.Data)
			continue
		}
		shape := record.Shape{Grid: record.Dim{X: 4, Y: 1, Z: 1}, Block: record.Dim{X: 256, Y: 1, Z: 1}}
		j := jobOf(t, source, strings.Split(file.Name, ".")[0], shape, 1000, make([]float32, 1000), make([]float32, 1000))
		got := strings.TrimPrefix(Plain(j), plainPreface+"\n")
		if strings.HasSuffix(file.Name, ".run.cu") {
			k := ranges.Prepare(j.Kernel)
			got = Build(j, k.Assume(k.Always(j), k.For(j)), false).Source
			got = got[strings.LastIndex(got, "} // namespace wb\n\n")+len("} // namespace wb\n\n"):]
		}
		if archive.Files[i].Data = []byte(got); !*update && got != strings.ReplaceAll(string(file.Data), "\r", "") {
			t.Errorf("%s is now\n%s", file.Name, got)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

package lower

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func TestListingsMatchTheirGoldenFiles(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	for golden, onlyYaegi := range map[string]bool{"testdata/yaegi.golden": true, "testdata/scalar.golden": false} {
		program, cell := loadProgram(t, read("testdata/host.txt"), onlyYaegi)
		got := program.Listing(cell)
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got != read(golden) {
			t.Errorf("the listing differs from %s; if that is meant, run go test -update and read the diff:\n%s", golden, got)
		}
	}
}

package hostcode

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"warpbook/gpu/internal/cfront"
	"warpbook/internal/cell/source"
	"warpbook/internal/scalar"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func compile(t *testing.T, text string, names ...string) (*Program, error) {
	t.Helper()
	program, err := cfront.Compile(t.Context(), "sample.cu", text, cfront.Options{})
	if err != nil {
		t.Fatal(err)
	}
	natives := map[string]scalar.Native{}
	for _, name := range names {
		natives[name] = func(*scalar.Machine, []uint64) uint64 { return 0 }
	}
	return Compile(program, natives)
}

func TestGolden(t *testing.T) {
	text, err := os.ReadFile("testdata/sample.cu")
	if err != nil {
		t.Fatal(err)
	}
	code, err := compile(t, string(text), "printf", Launch)
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("testdata/sample.txt", []byte(code.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/sample.txt"); err != nil || code.String() != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("the code differs from testdata/sample.txt (%v); run with -update to accept it:\n%s", err, code)
	}
}

func TestAMissingNativeIsRefusedWhereTheUserReachesIt(t *testing.T) {
	_, err := compile(t, "#include <stdio.h>\nint main() {\n  rewind(0);\n}", "clearerr")
	if list, ok := errors.AsType[source.Errors](err); !ok || list.Error() != "sample.cu:3:3: fseek is not supported" {
		t.Errorf("got %v", err)
	}
}

package stdlib

import (
	"go/constant"
	"go/types"
	"maps"
	"math"
	"os"
	"strings"
	"testing"
)

func TestEveryPackageChecksAndHasItsSymbols(t *testing.T) {
	all := maps.Clone(standardSymbols)
	maps.Copy(all, ownSymbols)
	for path := range all {
		p := Import(path)
		for _, name := range p.Types.Scope().Names() {
			object := p.Types.Scope().Lookup(name)
			fn, isFunc := object.(*types.Func)
			_, isVar := object.(*types.Var)
			if object.Exported() && (isVar || isFunc && fn.Signature().TypeParams() == nil) {
				if _, ok := Symbol(p.Types, name); !ok {
					t.Errorf("%s.%s has no symbol", path, name)
				}
			}
		}
	}
}

func TestConstantsKeepTheirValues(t *testing.T) {
	for name, want := range map[string]float64{
		"math.Pi": math.Pi, "math.MaxFloat64": math.MaxFloat64, "math.SmallestNonzeroFloat64": math.SmallestNonzeroFloat64,
		"os.O_APPEND": float64(os.O_APPEND), "os.PathSeparator": os.PathSeparator, "os.ModeDir": float64(os.ModeDir),
	} {
		path, member, _ := strings.Cut(name, ".")
		if got, _ := constant.Float64Val(Import(path).Types.Scope().Lookup(member).(*types.Const).Val()); got != want {
			t.Errorf("%s = %v, want %v", name, got, want)
		}
	}
}

func TestUnknownPackagesAreNil(t *testing.T) {
	if p := Import("example.com/module"); p != nil {
		t.Errorf("got %v", p.Types)
	}
}

package ir

import (
	"strings"
	"testing"

	"warpbook/internal/cell/source"
)

func TestVerifyFindsBrokenGuarantees(t *testing.T) {
	at := At{source.Pos{Line: 1}}
	n, x := &Var{Name: "n", Of: I64.Type()}, &Var{Name: "x", Of: I64.Type()}
	declare := &Declare{At: at, Var: x}
	for want, body := range map[string][]Stmt{
		"out of scope: x":                {&Block{At: at, Body: []Stmt{declare}}, &Eval{At: at, X: x}},
		"declared twice":                 {declare, declare},
		"type float32, want int64":       {declare, &Assign{At: at, Place: x, Op: Add, Value: &Const{Kind: F32}}},
		"a parameter is assigned to":     {&Assign{At: at, Place: n, Value: Int(1)}},
		"not a place":                    {&Eval{At: at, X: &Addr{X: Int(1)}}},
		"an effect within an expression": {&Eval{At: at, X: &Convert{To: I64, X: &Warp{Op: ActiveMask}}}},
		"break outside its target":       {&Break{At: at, Target: &Loop{}}},
		"does not come before":           {&Eval{At: at, X: &Call{Func: &Func{Name: "f"}}}},
		"has no position":                {&Barrier{}},
	} {
		if err := Verify(&Kernel{Params: []*Param{{Var: n}}, Body: body}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package session

import (
	"testing"

	"warpbook/kernel/internal/assist"
)

// FuzzCompile checks that no text makes a pass fault. It runs nothing.
func FuzzCompile(f *testing.F) {
	for _, file := range []string{"testdata/notebook.txt", "testdata/gpu.txt"} {
		for _, c := range readSections(f, file) {
			for _, s := range sections(c.body, "--") {
				f.Add(s.body)
			}
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		n := &notebook{Session: New(new(notebook)), t: t}
		n.run("type T struct{ n int }\ntype G[E any] []E\nfunc (G[E]) M() {}\nx, g := T{}, G[int]{}")
		assist.Complete(n.notebook, code, len(code)*2/3)
		assist.Inspect(n.notebook, code, len(code)/2)
		_, _, refused := n.compile(t.Context(), "In[2]", code)
		for _, e := range refused {
			if !e.Pos.Valid() {
				t.Errorf("an error has no position: %v", e)
			}
		}
	})
}

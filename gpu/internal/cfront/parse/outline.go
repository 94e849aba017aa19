package parse

import (
	"slices"

	"warpbook/gpu/internal/cfront/tree"
)

// outlined reads a declaration, and notes it in the file's Text.
func (p *parser) outlined(read func()) {
	text, from, outer := p.text, p.previous().origin+1, p.outline
	if !p.scope.namespace && p.scope.class == nil || p.scope.namespace && p.nesting > 0 {
		read()
		return
	}
	d := &tree.Declaration{From: from}
	if p.at == 1 {
		d.From = 0
	}
	p.outline = d
	defer func() { p.outline = outer }()
	read()
	if d.To = p.previous().origin + 1; p.scope.namespace {
		for s := p.scope; s.parent != nil; s = s.parent {
			d.Namespaces = slices.Insert(d.Namespaces, 0, s.name)
		}
		text.Declarations = append(text.Declarations, d)
		return
	}
	if d.HostOnly {
		text.HostMembers[d.From] = d.To
	}
	if outer != nil && p.nesting == 0 { // a friend is found through its class
		outer.Names = append(outer.Names, d.Names...)
	}
}

// outlineName notes a name that the present declaration puts in a scope.
func (p *parser) outlineName(in *scope, text string) {
	for ; in.class != nil && !in.parent.home().local(); in = in.parent.home() {
		if !p.scope.home().namespace {
			return
		}
		text = in.class.name
	}
	if p.outline != nil && in.namespace && p.nesting == 0 && p.body == p.start {
		p.outline.Names = append(p.outline.Names, text)
	}
}

func (p *parser) outlineFunction(f *function, home *scope) {
	if p.outlineName(home, f.name); p.outline != nil && p.body == p.start {
		p.outline.HostOnly = !f.device && !f.kernel && !f.constexpr && !f.virtual
		p.outline.Builtin = f.system && !f.hasBody() && f.template == nil
	}
}

package runner

import (
	"html/template"
	"strings"
	"sync"

	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// policy lets through text, tables, images, styles and the SVG of pictures, and nothing
// that runs, loads, navigates or submits.
var policy = sync.OnceValue(func() *bluemonday.Policy {
	p := bluemonday.UGCPolicy()
	p.AllowDataURIImages()
	p.RequireNoFollowOnLinks(false)
	p.AllowUnsafe(true) // for style elements; scripts are not on the list
	p.AllowNoAttrs().OnElements(strings.Fields(`style a img label input center font kbd
		svg g defs symbol use title desc image path rect circle ellipse line polyline polygon text tspan
		pattern marker clippath mask lineargradient radialgradient stop`)...)
	p.AllowAttrs(strings.Fields(`class style role tabindex aria-label aria-hidden hidden align color width height for name type checked disabled
		xmlns viewbox preserveaspectratio transform x y x1 y1 x2 y2 cx cy r rx ry dx dy d points offset opacity
		fill fill-opacity fill-rule stroke stroke-width stroke-opacity stroke-dasharray stroke-linecap stroke-linejoin
		font-family font-size font-style font-weight text-anchor dominant-baseline shape-rendering image-rendering vector-effect
		patternunits patterntransform gradientunits stop-color stop-opacity clip-path mask
		marker-start marker-end markerwidth markerheight markerunits refx refy orient`)...).Globally()
	p.AllowAttrs("href").OnElements("use", "image")
	p.AllowAttrs("alt", "title").Globally()
	p.AllowDataAttributes()
	return p
})

// sanitize returns markup that cannot reach outside its cell. The policy does not close
// what is left open, and dropping a tag can change how a browser reads the rest, so it
// takes turns with HTML's own parser until neither changes anything.
func sanitize(markup string) template.HTML {
	const mostRounds = 5
	clean := markup
	for range mostRounds {
		before := clean
		var err error
		if clean, err = balance(policy().Sanitize(clean)); err != nil {
			break
		}
		if clean == before {
			return template.HTML(clean)
		}
	}
	return template.HTML("<pre>" + html.EscapeString(markup) + "</pre>")
}

// balance writes markup as a browser reads it inside a div, with every element closed.
func balance(markup string) (string, error) {
	nodes, err := html.ParseFragment(strings.NewReader(markup), &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div})
	var text strings.Builder
	for i := 0; err == nil && i < len(nodes); i++ {
		err = html.Render(&text, nodes[i])
	}
	return text.String(), err
}

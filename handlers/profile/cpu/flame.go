package cpu

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// The graph's measures, in pixels. flame.js has some of them too.
const (
	pageWidth  = 1000
	margin     = 12
	graphWidth = pageWidth - 2*margin
	headHeight = 62
	rowHeight  = 22
	charWidth  = 7.25
	// A narrower box is left out, as are rows above mostRows.
	leastWidth = 0.25
	mostRows   = 60
)

//go:embed flame.js
var flameScript string

// A box is a function with the callers that led to it.
type box struct {
	Function
	weight  int64
	callees map[Function]*box
}

func (b *box) callee(f Function) *box {
	if b.callees == nil {
		b.callees = map[Function]*box{}
	}
	if b.callees[f] == nil {
		b.callees[f] = &box{Function: f}
	}
	return b.callees[f]
}

// outline returns the functions that the graph shows of a stack, the outermost first. What
// leads up to the workspace's first function is left out, and recursion is shown once. Of a
// run of library functions only the first is shown, and at the top the one that was running.
func (s Stack) outline() (shown []Function) {
	frames := s.Frames
	for i, frame := range frames {
		if frame.Function.Own {
			frames = s.Frames[:i+1]
		}
	}
	for i, frame := range slices.Backward(frames) {
		f, last := frame.Function, len(shown)-1
		if last < 0 || f != shown[last] && (f.Own || shown[last].Own || i == 0) {
			shown = append(shown, f)
		}
	}
	return shown[:min(len(shown), mostRows)]
}

// FlameGraph returns an SVG picture of a profile that is not empty. In a browser, a click zooms in.
func (p Profile) FlameGraph(title, subtitle string) []byte {
	root := &box{Function: Function{Name: "all"}}
	for _, s := range p.Stacks {
		b := root
		b.weight += s.Weight
		for _, f := range s.outline() {
			b = b.callee(f)
			b.weight += s.Weight
		}
	}
	g := graph{total: float64(root.weight)}
	rows := g.rows(root)
	height := headHeight + rows*rowHeight + margin
	fmt.Fprintf(&g, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d">
<style>
text { font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #1f2328; pointer-events: none }
.head { font: 13px system-ui, "DejaVu Sans", sans-serif; fill: #59636e }
.title { font-size: 17px; font-weight: 600; fill: #1f2328 }
g { cursor: pointer; stroke-width: 0.6 } g:hover rect { stroke: #1f2328 }
</style>
<rect width="100%%" height="100%%" fill="#fff"/>
<text class="head title" x="%[3]d" y="26">%[4]s</text>
<text class="head" x="%[3]d" y="47">%[5]s</text>
`, pageWidth, height, margin, escape(fit(title, 72)), escape(subtitle))
	for i, key := range []Function{{Name: "workspace", Own: true}, {Name: "libraries"}} {
		x := pageWidth - 200 + 105*i
		fmt.Fprintf(&g, `<rect x="%d" y="15" width="12" height="12" rx="2" fill="%s"/>`+
			`<text class="head" x="%d" y="26">%s</text>`+"\n", x, colour(key), x+17, key.Name)
	}
	g.draw(root, 0, headHeight+(rows-1)*rowHeight)
	fmt.Fprintf(&g, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flameScript)
	return g.Bytes()
}

type graph struct {
	bytes.Buffer
	total float64
}

func (g *graph) width(b *box) float64 { return graphWidth * float64(b.weight) / g.total }

func (g *graph) rows(b *box) (rows int) {
	if g.width(b) < leastWidth {
		return 0
	}
	for _, callee := range b.callees {
		rows = max(rows, g.rows(callee))
	}
	return rows + 1
}

// draw writes a box, and above it those that it calls, the widest first.
func (g *graph) draw(b *box, x float64, y int) {
	width := g.width(b)
	if width < leastWidth {
		return
	}
	share := fmt.Sprintf("%.1f%%", 100*float64(b.weight)/g.total)
	where, fill := b.File, colour(b.Function)
	if b.Line > 0 {
		where += fmt.Sprint(":", b.Line)
	} else if where == "" {
		fill = "#e6e8eb"
	}
	fmt.Fprintf(g, `<g><title>%s</title><rect x="%.2f" y="%d" width="%.2f" height="%d" rx="2" fill="%s" stroke="#fff"/>`+
		`<text x="%.2f" y="%d">%s</text></g>`+"\n",
		escape(b.Name+"\n"+share+"\n"+where), margin+x, y, width, rowHeight, fill,
		margin+x+5, y+15, escape(label(b.Name, share, int((width-8)/charWidth))))
	for _, callee := range slices.SortedFunc(maps.Values(b.callees), func(a, b *box) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	}) {
		g.draw(callee, x, y-rowHeight)
		x += g.width(callee)
	}
}

// label returns the most that fits a number of characters. A name first loses its scopes.
func label(name, share string, room int) string {
	if whole := name + " " + share; len([]rune(whole)) <= room {
		return whole
	}
	for len([]rune(name)) > room && strings.Contains(name, "::") {
		_, name, _ = strings.Cut(name, "::")
	}
	return fit(name, room)
}

func fit(text string, room int) string {
	switch runes := []rune(text); {
	case len(runes) <= room:
		return text
	case room < 4:
		return ""
	default:
		return string(runes[:room-1]) + "…"
	}
}

// colour is warm for the workspace and cool for libraries. A function has the same shade in every graph.
func colour(f Function) string {
	shade := int(crc32.ChecksumIEEE([]byte(f.Name)) % 32)
	if f.Own {
		return fmt.Sprintf("#%02x%02x%02x", 252, 160+2*shade, 105+shade/2)
	}
	return fmt.Sprintf("#%02x%02x%02x", 165+shade, 200+shade/2, 238)
}

func escape(text string) string {
	var escaped strings.Builder
	xml.EscapeText(&escaped, []byte(text)) // A builder takes all.
	return escaped.String()
}

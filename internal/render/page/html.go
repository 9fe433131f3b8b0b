package page

import (
	"bufio"
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"io"
	"strings"
)

//go:embed style.css
var styleSheet string

// The policy makes a browser refuse scripts and every fetch, whatever the page might hold.
const htmlHead = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<main>
`

var toneClasses = map[Tone]string{Plain: "plain", Good: "good", Warn: "warn", Bad: "bad"}

// WriteHTML writes one page that needs no other file, no script and no network.
func (d Document) WriteHTML(w io.Writer) error {
	h := htmlWriter{bufio.NewWriter(w)}
	fmt.Fprintf(h, htmlHead, escape(d.Title), styleSheet)
	h.element("h1", d.Title)
	blocks := unfolded(d.Blocks)
	h.contents(blocks)
	for i, block := range blocks {
		if heading, ok := block.(Heading); ok {
			fmt.Fprintf(h, "<h2 id=\"part-%d\">%s</h2>\n", i, escape(string(heading)))
		} else {
			h.block(block)
		}
	}
	h.put("</main>\n</body>\n</html>\n")
	return h.Flush()
}

// htmlWriter leaves errors to Flush.
type htmlWriter struct{ *bufio.Writer }

func escape(text string) string { return html.EscapeString(Printable(text)) }

func (h htmlWriter) put(markup string) { _, _ = h.WriteString(markup) }

func (h htmlWriter) element(tag, text string) {
	fmt.Fprintf(h, "<%s>%s</%s>\n", tag, escape(text), tag)
}

// contents links to the sections of a long page.
func (h htmlWriter) contents(blocks []Block) {
	var links []string
	for i, block := range blocks {
		if heading, ok := block.(Heading); ok {
			links = append(links, fmt.Sprintf(`<a href="#part-%d">%s</a>`, i, escape(string(heading))))
		}
	}
	if len(links) > 4 {
		h.put("<nav>" + strings.Join(links, "\n") + "</nav>\n")
	}
}

func (h htmlWriter) block(block Block) {
	switch b := block.(type) {
	case Heading:
		h.element("h3", string(b))
	case Paragraph:
		h.element("p", string(b))
	case Code:
		h.put("<pre>" + html.EscapeString(strings.Join(codeLines(b), "\n")) + "</pre>\n")
	case List:
		h.put("<ul>\n")
		for _, item := range b {
			h.element("li", item)
		}
		h.put("</ul>\n")
	case Notice:
		h.notice(b)
	case Facts:
		h.put("<dl>\n")
		for _, f := range b {
			h.element("dt", f.Name)
			h.element("dd", f.Value)
		}
		h.put("</dl>\n")
	case Details:
		h.put("<details>\n")
		h.element("summary", b.Summary)
		for _, inner := range unfolded(b.Blocks) {
			h.block(inner)
		}
		h.put("</details>\n")
	case Table:
		if len(b.Columns) > 0 {
			h.table(b)
		}
	case Curves:
		if len(b) == 0 {
			return
		}
		h.put("<div class=\"curves\">\n")
		for _, chart := range b {
			h.figure(chart.pictureOfSize(smallPictureWidth, smallPlotHeight))
		}
		h.put("</div>\n")
	case drawable:
		h.figure(b.picture())
	}
}

func (h htmlWriter) figure(p picture, drawn bool) {
	if drawn {
		fmt.Fprintf(h, "<figure role=\"img\" aria-label=\"%s\">\n%s</figure>\n", escape(p.title), p.svg())
	}
}

func (h htmlWriter) notice(n Notice) {
	fmt.Fprintf(h, "<div class=\"notice %s\">\n", toneClasses[n.Tone])
	if n.Label != "" {
		h.element("strong", n.Label)
	}
	h.put("<div>\n")
	for _, line := range n.Lines {
		if line != "" {
			h.element("p", line)
		}
	}
	h.put("</div>\n</div>\n")
}

func (h htmlWriter) table(t Table) {
	cell := func(tag string, column int, text string) {
		class := ""
		if t.Columns[column].Numeric {
			class = ` class="n"`
		}
		fmt.Fprintf(h, "<%s%s>%s</%s>", tag, class, escape(text), tag)
	}
	h.put("<div class=\"table\"><table>\n")
	if t.Caption != "" {
		h.element("caption", t.Caption)
	}
	h.put("<thead><tr>")
	for i, column := range t.Columns {
		cell("th", i, column.Heading)
	}
	h.put("</tr></thead>\n<tbody>\n")
	for row := range t.Rows {
		if tone := t.tone(row); tone == Plain {
			h.put("<tr>")
		} else {
			fmt.Fprintf(h, `<tr class="%s">`, toneClasses[tone])
		}
		for i := range t.Columns {
			cell("td", i, t.cell(row, i))
		}
		h.put("</tr>\n")
	}
	h.put("</tbody>\n</table></div>\n")
}

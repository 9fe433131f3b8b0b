package page

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	gmhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func inColour(t *testing.T, doc Document) string {
	t.Helper()
	return render(t, func(w io.Writer) error { return writeLines(w, terminal{true, textWidth}.document(doc)) })
}

// everywhere puts a text in every place of every block.
func everywhere(text string) Document {
	return Document{Title: text, Blocks: []Block{
		Heading(text), Paragraph(text), Code(text), List{text}, Facts{{text, text}},
		Notice{Bad, "FAIL", []string{text, text}},
		Details{text, []Block{Paragraph(text)}},
		Table{Caption: text, Columns: []Column{{text, false}, {text, true}}, Rows: [][]string{{text, text}}},
		Chart{Name: text, Title: text, Note: text, X: Axis{Label: text}, Marks: []Mark{{Label: text}}, Lines: []Line{{Label: text, Points: []Point{{X: 1, Y: 1}}}}},
		HeatMap{Name: text, Title: text, Labels: []string{text, text}, Cells: []Cell{{0, 1, 5, false}}},
	}}
}

// parsed returns the elements of a page in order, and its text.
func parsed(t *testing.T, page string) (elements []string, text string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			all.WriteString(n.Data)
		} else if n.Type == html.ElementNode && (n.Namespace == "" || n.Data == "script") {
			elements = append(elements, n.Data)
		}
	}
	return elements, all.String()
}

func TestUsersTextStaysText(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(gmhtml.WithUnsafe()))
	pages := func(text string) []string {
		doc := everywhere(text)
		source := []byte(render(t, doc.WriteMarkdown))
		return []string{render(t, doc.WriteHTML), render(t, func(w io.Writer) error { return markdown.Convert(source, w) })}
	}
	plain := pages("harmless")
	for _, text := range []string{
		`"><script>x</script>`, "a|b *c* _d_ `e` [f](g) ~~h~~", "1. x", "- x", "# x #", "```", "---", `&amp; \`, "a_b",
	} {
		for i, page := range pages(text) {
			want, plainText := parsed(t, plain[i])
			got, gotText := parsed(t, page)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%q changed the elements of page %d:\n%s", text, i, diff)
			}
			const shortened = 4 // labels of the heat map
			if strings.Count(gotText, text) < strings.Count(plainText, "harmless")-shortened {
				t.Errorf("%q was altered in page %d:\n%s", text, i, gotText)
			}
		}
	}
}

func TestControlCharactersReachNoOutput(t *testing.T) {
	const controls = "\x1b\a\r\u009b\u202e\x00"
	doc := everywhere("a" + controls + "\xffz")
	table := doc.Blocks[7].(Table)
	for _, write := range []func(io.Writer) error{doc.WriteText, doc.WriteMarkdown, doc.WriteHTML, table.WriteCSV} {
		if out := render(t, write); strings.ContainsAny(out, controls) || bytes.IndexByte([]byte(out), 0xff) >= 0 {
			t.Errorf("got %.300q", out)
		}
	}
}

func TestCSVRunsNoFormula(t *testing.T) {
	cells := []string{"=1+1", " +A1", "-2+3", "@SUM(A1)", "\t=1", "-1.5", "+3%", `a,"b"`, ""}
	want := []string{"'=1+1", "' +A1", "'-2+3", "'@SUM(A1)", "' =1", "-1.5", "+3%", `a,"b"`, ""}
	got, err := csv.NewReader(strings.NewReader(render(t, Table{Columns: make([]Column, len(cells)), Rows: [][]string{cells}}.WriteCSV))).ReadAll()
	if err != nil || !slices.Equal(got[1], want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTerminalLayout(t *testing.T) {
	doc := Document{Title: "Title", Blocks: []Block{
		Notice{Bad, "FAIL", []string{"n5 is slow.", "Check it."}},
		Full{Paragraph("for a page")}, Details{"folded", nil}, Brief{Facts{{"Hosts", "n[1-8]"}}},
		Table{Columns: []Column{{"Path", false}, {"Time (us)", true}}, Rows: [][]string{{"shm", "0.09"}, {"tcp"}}},
	}}
	want := `Title

FAIL n5 is slow.
     Check it.

Hosts  n[1-8]

Path  Time (us)
----  ---------
shm        0.09
tcp
`
	if diff := cmp.Diff(want, render(t, doc.WriteText)); diff != "" {
		t.Error(diff)
	}
	if coloured := inColour(t, doc); !strings.Contains(coloured, "\x1b[31mFAIL") {
		t.Errorf("no colour in %q", coloured)
	}
	if page := render(t, doc.WriteHTML); !strings.Contains(page, "for a page") || strings.Contains(page, "n[1-8]") {
		t.Errorf("a page must have what is Full, and not what is Brief:\n%s", page)
	}
}

func TestAnyTableFits80ColumnsAndKeepsItsFigures(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	words := func() string {
		var text []string
		for range r.IntN(6) {
			text = append(text, strings.Repeat([]string{"w", "é", "漢"}[r.IntN(3)], 1+r.IntN(1+r.IntN(60))))
		}
		return strings.Join(text, " ")
	}
	for range 100 {
		table := Table{Caption: words(), Rows: make([][]string, 2)}
		var figures []string
		for range 1 + r.IntN(14) {
			column := Column{words(), r.IntN(2) == 0}
			table.Columns = append(table.Columns, column)
			for row := range table.Rows {
				cell := words()
				if column.Numeric {
					cell = strconv.Itoa(r.IntN(1e9)) + " KiB"
					figures = append(figures, cell)
				}
				table.Rows[row] = append(table.Rows[row], cell)
			}
		}
		text := render(t, Document{words(), []Block{table, Facts{{words(), words()}}, List{words()}, Notice{Warn, words(), []string{words()}}}}.WriteText)
		if slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return width(line) > 80 }) ||
			slices.ContainsFunc(figures, func(figure string) bool { return !strings.Contains(text, figure) }) {
			t.Fatalf("too wide, or a figure is broken:\n%s", text)
		}
	}
}

func TestTextPlotPlacesPointsOnLogAxes(t *testing.T) {
	chart := Chart{X: Axis{Scale: Bytes}, Y: Axis{Label: "Time (us)", Scale: Log}, Lines: []Line{
		{Label: "a", Points: []Point{{X: 1, Y: 1}, {X: 1 << 10, Y: 10}, {X: 1 << 20, Y: 100}}},
		{Label: "b", Points: []Point{{X: 1, Y: 100}, {X: 1 << 20, Y: 100}}},
	}}
	want := `Time (us)  * a  + b  # both
 100 |+                               #
     |
10.0 |                *
     |
1.00 |*
     +1 B-----------1 KiB---------1 MiB
`
	got := render(t, func(w io.Writer) error { return Screen{Curves: Curves{chart}}.Write(w, Size{40, 8}) })
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestColourChangesNoLayout(t *testing.T) {
	doc := Document{Blocks: []Block{Table{
		Columns: []Column{{"Host", false}, {"What was seen", false}, {"Rate (Mbit/s)", true}},
		Rows:    [][]string{{"n5", strings.Repeat("slow to send, ", 12), "288"}, {"n6", "nothing", "1,957"}},
		Tones:   []Tone{Bad},
	}}}
	coloured := inColour(t, doc)
	plain := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured, "")
	if diff := cmp.Diff(render(t, doc.WriteText), plain); diff != "" || plain == coloured {
		t.Errorf("no colour, or another layout:\n%s", diff)
	}
}

func TestAnyCurvesFitTheScreen(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	chart := func() Chart {
		c := Chart{X: Axis{Scale: Bytes}, Y: Axis{Label: "Bandwidth (MB/s)", Scale: Log}}
		for range r.IntN(MaxCurveLines + 1) {
			line := Line{Label: strings.Repeat("path ", r.IntN(20))}
			for range r.IntN(30) {
				size, figure := r.IntN(2)<<r.IntN(31), math.Pow10(r.IntN(16)-6)*r.Float64()
				line.Points = append(line.Points, Point{X: float64(size), Y: figure})
			}
			c.Lines = append(c.Lines, line)
		}
		return c
	}
	for range 200 {
		size := Size{minScreenColumns + r.IntN(100), r.IntN(60)}
		text := render(t, func(w io.Writer) error { return Screen{Curves: Curves{chart(), chart()}}.Write(w, size) })
		if slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return width(line) > size.Columns }) {
			t.Fatalf("too wide for %v:\n%s", size, text)
		}
	}
}

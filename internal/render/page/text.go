package page

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const textWidth = 80

// SGR parameters.
const (
	bold  = "1"
	faint = "2"
)

var toneColours = map[Tone]string{Good: "32", Warn: "33", Bad: "31"}

// IsTerminal reports whether w is a terminal that understands escape sequences.
// Open MPI gives each rank a pseudo-terminal even when mpirun's output goes to a file.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("OMPI_COMM_WORLD_RANK") == ""
}

// WriteText writes the document in 80 columns. It uses colour only on a terminal, unless NO_COLOR is set.
func (d Document) WriteText(w io.Writer) error {
	return d.writeText(w, wantsColour(w))
}

func wantsColour(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }

func (d Document) writeText(w io.Writer, colour bool) error {
	t := terminal{colour: colour, width: textWidth}
	if d.Title != "" {
		t.add(t.paintAll(bold, wrap(d.Title, t.width)))
	}
	t.blocks(d.Blocks)
	return t.flush(w)
}

func (t *terminal) flush(w io.Writer) error {
	if t.err != nil {
		return t.err
	}
	_, err := io.WriteString(w, t.out.String())
	return err
}

// terminal gathers a document's text.
type terminal struct {
	colour bool
	width  int
	out    strings.Builder
	err    error
}

// add appends the lines of one block, a blank line below the last block.
func (t *terminal) add(lines []string) {
	if len(lines) > 0 && t.out.Len() > 0 {
		t.out.WriteByte('\n')
	}
	for _, line := range lines {
		t.out.WriteString(strings.TrimRight(line, " "))
		t.out.WriteByte('\n')
	}
}

func (t *terminal) blocks(blocks []Block) {
	for _, block := range blocks {
		switch b := block.(type) {
		case Heading:
			t.add(t.heading(string(b)))
		case Paragraph:
			t.add(wrap(string(b), t.width))
		case Code:
			t.add(hang("  ", "  ", codeLines(b)))
		case Link:
			t.add(packed([]string{Printable(b.Text), Printable(b.Path)}, " ", t.width))
		case List:
			var lines []string
			for _, item := range b {
				lines = append(lines, hang("- ", "  ", wrap(item, t.width-2))...)
			}
			t.add(lines)
		case Notice:
			t.add(t.notice(b))
		case Facts:
			t.add(t.facts(b))
		case Brief:
			t.blocks(b)
		case Table:
			t.table(b)
		case HeatMap:
			t.heatMap(b)
		}
	}
}

func (t *terminal) heading(text string) []string {
	lines := wrap(text, t.width)
	if t.colour {
		return t.paintAll(bold+";36", lines)
	}
	return append(lines, strings.Repeat("=", width(lines[0])))
}

func (t *terminal) notice(n Notice) []string {
	label, indent := Shorten(n.Label, t.width/3), ""
	if label != "" {
		indent = strings.Repeat(" ", width(label)+1)
		label = t.paint(bold, t.paint(toneColours[n.Tone], label)) + " "
	}
	var lines []string
	for _, line := range n.Lines {
		if line != "" {
			lines = append(lines, wrap(line, t.width-len(indent))...)
		}
	}
	if len(lines) == 0 {
		lines = []string{""}
	}
	return hang(label, indent, lines)
}

func (t *terminal) facts(facts Facts) []string {
	nameWidth := 0
	for _, f := range facts {
		nameWidth = min(max(nameWidth, width(Printable(f.Name))), t.width*2/5)
	}
	var lines []string
	for _, f := range facts {
		names, values := wrap(f.Name, nameWidth), wrap(f.Value, t.width-nameWidth-2)
		for i := range max(len(names), len(values)) {
			lines = append(lines, t.paint(faint, padRight(lineAt(names, i), nameWidth))+"  "+lineAt(values, i))
		}
	}
	return lines
}

func lineAt(lines []string, i int) string {
	if i < len(lines) {
		return lines[i]
	}
	return ""
}

// hang puts one prefix before the first line, and another before the rest.
func hang(first, rest string, lines []string) []string {
	for i := range lines {
		lines[i], first = first+lines[i], rest
	}
	return lines
}

func (t *terminal) paint(style, text string) string {
	if !t.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (t *terminal) paintAll(style string, lines []string) []string {
	for i, line := range lines {
		lines[i] = t.paint(style, line)
	}
	return lines
}

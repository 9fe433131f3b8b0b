package page

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const textWidth = 80

// Styles are the parameters of ANSI escape sequences.
const (
	bold  = "1"
	faint = "2"
)

var toneColours = map[Tone]string{Good: "32", Warn: "33", Bad: "31"}

// IsTerminal reports whether w is a terminal that understands escape sequences.
// Open MPI gives each rank a pseudo-terminal even when mpirun's output goes to a file.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || os.Getenv("OMPI_COMM_WORLD_RANK") != "" {
		return false
	}
	return term.IsTerminal(int(file.Fd()))
}

// WriteText writes the document in 80 columns. It uses colour only on a terminal, unless NO_COLOR is set.
func (d Document) WriteText(w io.Writer) error {
	return writeLines(w, terminal{wantsColour(w), textWidth}.document(d))
}

func wantsColour(w io.Writer) bool { return IsTerminal(w) && os.Getenv("NO_COLOR") == "" }

func writeLines(w io.Writer, lines []string) error {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// terminal lays blocks out as lines of text.
type terminal struct {
	colour bool
	width  int
}

func (t terminal) document(d Document) []string {
	return spaced(t.title(d.Title), t.blocks(d.Blocks))
}

// title has no lines for empty text.
func (t terminal) title(text string) []string {
	if text == "" {
		return nil
	}
	return t.paintAll(bold, wrap(text, t.width))
}

func (t terminal) blocks(blocks []Block) []string {
	var parts [][]string
	for _, block := range blocks {
		parts = append(parts, t.block(block))
	}
	return spaced(parts...)
}

// spaced joins the parts that have lines, with a blank line between each two.
func spaced(parts ...[]string) []string {
	var all []string
	for _, lines := range parts {
		if len(all) > 0 && len(lines) > 0 {
			all = append(all, "")
		}
		all = append(all, lines...)
	}
	return all
}

// block has no lines for what a terminal leaves out.
func (t terminal) block(block Block) (lines []string) {
	switch b := block.(type) {
	case Heading:
		return t.heading(string(b))
	case Paragraph:
		return wrap(string(b), t.width)
	case Code:
		return prefixLines("  ", "  ", codeLines(b))
	case Link:
		return packed([]string{Printable(b.Text), Printable(b.Path)}, " ", t.width)
	case List:
		for _, item := range b {
			lines = append(lines, prefixLines("- ", "  ", wrap(item, t.width-2))...)
		}
	case Notice:
		return t.notice(b)
	case Facts:
		return t.facts(b)
	case Brief:
		return t.blocks(b)
	case Table:
		return t.table(b)
	case HeatMap:
		return t.heatMap(b)
	}
	return lines
}

func (t terminal) heading(text string) []string {
	lines := wrap(text, t.width)
	if t.colour {
		return t.paintAll(bold+";36", lines)
	}
	return append(lines, strings.Repeat("=", width(lines[0])))
}

func (t terminal) notice(n Notice) []string {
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
	return prefixLines(label, indent, lines)
}

func (t terminal) facts(facts Facts) []string {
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

// prefixLines puts one prefix before the first line, and another before the rest.
func prefixLines(first, rest string, lines []string) []string {
	prefix := first
	for i := range lines {
		lines[i] = prefix + lines[i]
		prefix = rest
	}
	return lines
}

func (t terminal) paint(style, text string) string {
	if !t.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (t terminal) paintAll(style string, lines []string) []string {
	for i, line := range lines {
		lines[i] = t.paint(style, line)
	}
	return lines
}

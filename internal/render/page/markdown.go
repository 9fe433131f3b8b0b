package page

import (
	"html"
	"io"
	"strings"
	"unicode"
)

// WriteMarkdown writes the document as GitHub-flavoured Markdown, without its charts.
func (d Document) WriteMarkdown(w io.Writer) error {
	var parts []string
	if d.Title != "" {
		parts = append(parts, "# "+markdownLine(d.Title))
	}
	parts = append(parts, markdownBlocks(d.Blocks)...)
	_, err := io.WriteString(w, strings.Join(parts, "\n\n")+"\n")
	return err
}

func markdownBlocks(blocks []Block) []string {
	var parts []string
	for _, block := range unfolded(blocks) {
		if lines := markdownBlock(block); len(lines) > 0 {
			parts = append(parts, strings.Join(lines, "\n"))
		}
	}
	return parts
}

func markdownBlock(block Block) (lines []string) {
	switch b := block.(type) {
	case Heading:
		return []string{"## " + markdownLine(string(b))}
	case Paragraph:
		return []string{markdownLine(string(b))}
	case Code:
		return fenced(codeLines(b))
	case List:
		for _, item := range b {
			lines = append(lines, "- "+markdownLine(item))
		}
	case Notice:
		return markdownNotice(b)
	case Facts:
		for _, f := range b {
			lines = append(lines, "- **"+markdownText(f.Name)+":** "+markdownText(f.Value))
		}
	case Details:
		summary := "<details><summary>" + html.EscapeString(Printable(b.Summary)) + "</summary>"
		return []string{summary, "", strings.Join(markdownBlocks(b.Blocks), "\n\n"), "", "</details>"}
	case Table:
		return markdownTable(b)
	case HeatMap:
		if text := (terminal{width: textWidth}).heatMap(b); text != nil {
			return fenced(codeLines(Code(strings.Join(text, "\n"))))
		}
	}
	return lines
}

func markdownNotice(n Notice) []string {
	var lines []string
	for _, line := range n.Lines {
		if line != "" {
			lines = append(lines, markdownLine(line))
		}
	}
	text := strings.Join(lines, "  \n> ")
	if n.Label != "" {
		text = "**" + markdownText(n.Label) + "** " + text
	}
	return []string{"> " + text}
}

func markdownTable(t Table) []string {
	if len(t.Columns) == 0 {
		return nil
	}
	var lines []string
	if t.Caption != "" {
		lines = append(lines, "**"+markdownText(t.Caption)+"**", "")
	}
	addRow := func(cell func(column int) string) {
		cells := make([]string, len(t.Columns))
		for i := range cells {
			cells[i] = cell(i)
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	addRow(func(i int) string { return markdownText(t.Columns[i].Heading) })
	addRow(func(i int) string {
		if t.Columns[i].Numeric {
			return "--:"
		}
		return "---"
	})
	for row := range t.Rows {
		addRow(func(i int) string { return markdownText(t.cell(row, i)) })
	}
	return lines
}

func fenced(lines []string) []string {
	fence := "```"
	for text := strings.Join(lines, "\n"); strings.Contains(text, fence); {
		fence += "`"
	}
	return append(append([]string{fence}, lines...), fence)
}

// markdownText escapes what has a meaning within a line. An underscore within a word has none.
func markdownText(text string) string {
	runes := []rune(strings.TrimSpace(Printable(text)))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>|&~#$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// markdownLine also escapes what would begin a list or underline a heading.
func markdownLine(text string) string {
	text = markdownText(text)
	rest := strings.TrimLeft(text, "0123456789")
	number := text[:len(text)-len(rest)]
	switch {
	case number == "" && rest != "" && strings.ContainsRune("-+=:", rune(rest[0])),
		number != "" && (strings.HasPrefix(rest+" ", ". ") || strings.HasPrefix(rest+" ", ") ")):
		return number + `\` + rest
	}
	return text
}

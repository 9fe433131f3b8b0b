package page

import (
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Printable makes text safe to show on one line. Tabs and line breaks become spaces. Other control
// characters, which could drive a terminal or reorder a line, and invalid UTF-8 become U+FFFD.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029':
			return ' '
		case r < ' ' || r >= 0x7f && (unicode.In(r, unicode.Cc, unicode.Bidi_Control) || r == 0xfffe || r == 0xffff):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Shorten cuts printable text to so many columns, and marks the cut.
func Shorten(text string, columns int) string {
	text = Printable(text)
	if width(text) <= columns {
		return text
	}
	head, _ := cutAt(text, columns-2)
	return head + ".."
}

// codeLines splits text that keeps its line breaks.
func codeLines(code Code) []string {
	lines := strings.Split(strings.TrimRight(string(code), "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(Printable(line), " ")
	}
	return lines
}

// width is the columns that printable text takes on a terminal. Colours take none.
func width(text string) int {
	for i := range len(text) {
		if text[i] >= 0x7f || text[i] == '\x1b' {
			return twwidth.Width(text)
		}
	}
	return len(text)
}

func padRight(text string, columns int) string {
	return text + strings.Repeat(" ", max(columns-width(text), 0))
}

// cutAt splits text after so many columns, and after one character at least.
func cutAt(text string, columns int) (head, rest string) {
	used := 0
	for i, r := range text {
		used += width(string(r))
		if used > columns && i > 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// wrap breaks text into printable lines of at most so many columns. It returns one line at least.
func wrap(text string, columns int) []string {
	text = Printable(text)
	if width(text) <= columns {
		return []string{text}
	}
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && width(line)+1+width(word) <= columns {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		line, word = breakWord(word, columns)
		for word != "" {
			lines = append(lines, line)
			line, word = breakWord(word, columns)
		}
	}
	return append(lines, line)
}

// breakWord splits a word that is too long, after a comma or a slash if it can: a host list, a path.
func breakWord(word string, columns int) (head, rest string) {
	head, rest = cutAt(word, columns)
	if i := strings.LastIndexAny(head, ",/"); rest != "" && i > 0 {
		return word[:i+1], word[i+1:]
	}
	return head, rest
}

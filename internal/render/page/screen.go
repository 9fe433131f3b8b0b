package page

import (
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

// Size is the room on a terminal, in characters.
type Size struct{ Columns, Rows int }

// SizeOf returns the size of the terminal that w is, or 80 by 24 if it cannot be told.
func SizeOf(w io.Writer) Size {
	if file, ok := w.(*os.File); ok {
		if columns, rows, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && rows > 0 {
			return Size{columns, rows}
		}
	}
	return Size{textWidth, 24}
}

// Screen is a summary that is laid out to fit a terminal. Its parts appear in this order.
type Screen struct {
	Summary []Block
	// Curves are as tall as there is room for.
	Curves Curves
	// Extra is shown only if all of it fits.
	Extra []Block
	// Notices have the most important first. Those that do not fit are printed above the summary.
	Notices []Notice
	// Closing says what to do next. Its blocks have no blank lines between them.
	Closing []Block
}

// The limits of a screen's layout.
const (
	minScreenColumns, maxScreenColumns = 40, 120
	minPlotRows, goodPlotRows          = 5, 8
	maxPlotRows                        = 12
)

// Write lays the screen out so that it leaves one row for the shell's prompt.
// It runs over only where the summary, the smallest plots and one notice are too long together.
func (s Screen) Write(w io.Writer, size Size) error {
	t := terminal{colour: wantsColour(w), width: min(max(size.Columns, minScreenColumns), maxScreenColumns)}
	summary, extra := t.blocks(s.Summary), t.blocks(s.Extra)
	var closing []string
	for _, block := range s.Closing {
		closing = append(closing, t.block(block)...)
	}
	var notices [][]string
	for _, n := range s.Notices {
		n.Lines = []string{strings.Join(n.Lines, " ")}
		notices = append(notices, t.notice(n))
	}

	layout := func(plotRows, shown int, extra []string) []string {
		below := slices.Concat(notices[:shown]...)
		if shown < len(notices) && s.Notices[shown].Tone == Plain {
			below = append(below, t.paint(faint, "More notes are above the summary."))
		} else if shown < len(notices) {
			below = append(below, t.paint(toneColours[Warn], "More warnings are above the summary."))
		}
		return spaced(summary, t.curves(s.Curves, plotRows), extra, below, closing)
	}
	fits := func(lines []string) bool { return len(lines) < size.Rows }

	shown := min(len(notices), max(size.Rows, 1))
	for shown > 1 && !fits(layout(minPlotRows, shown, nil)) {
		shown--
	}
	if !fits(layout(goodPlotRows, shown, extra)) {
		extra = nil
	}
	plotRows := maxPlotRows
	for plotRows > minPlotRows && !fits(layout(plotRows, shown, extra)) {
		plotRows--
	}
	return writeLines(w, spaced(slices.Concat(notices[shown:]...), layout(plotRows, shown, extra)))
}

// Package console writes what a command has to say on stderr: notes, and a progress bar.
package console

import (
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// Console keeps a bar on the last line of a terminal, with notes above it. Elsewhere it prints only
// the notes. It draws only when it is called, so it takes no CPU from a measurement.
// Its methods may be called from any goroutine.
type Console struct {
	out io.Writer
	// columns is the width of the terminal, and 0 off one.
	columns int

	mutex sync.Mutex
	bar   string
	drawn time.Time
	// logged holds the labels that have had a line, where progress is logged. It is nil elsewhere.
	logged map[string]bool
	began  time.Time
}

const eraseLine = "\r\x1b[K"

// New returns the console of a stream.
func New(stderr io.Writer) *Console {
	c := &Console{out: stderr}
	if page.IsTerminal(stderr) {
		c.columns = min(page.SizeOf(stderr).Columns, 80)
	}
	return c
}

// LogProgress makes Progress print lines off a terminal, for work so long that a silent log would look like a hang:
// one for each new label, and otherwise ever more seldom, at least 10 s apart.
func (c *Console) LogProgress() *Console {
	c.logged, c.began = map[string]bool{}, time.Now()
	return c
}

func (c *Console) log(fraction float64, label string) {
	elapsed := time.Since(c.began)
	if c.logged == nil || c.logged[label] && time.Since(c.drawn) < max(10*time.Second, elapsed/10) {
		return
	}
	c.logged[label], c.drawn = true, time.Now()
	fmt.Fprintf(c.out, "%3d%% after %v: %s\n", int(100*fraction), elapsed.Round(time.Second), page.Printable(label))
}

// Progress shows how much is done, from 0 to 1, and what is being done. It draws 10 times a second at most.
func (c *Console) Progress(fraction float64, label string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if math.IsNaN(fraction) {
		fraction = 0
	}
	fraction = min(max(fraction, 0), 1)
	if c.columns == 0 {
		c.log(fraction, label)
		return
	}
	length := c.columns / 4
	filled := strings.Repeat("=", int(fraction*float64(length)))
	// The last column stays empty, since a full line wraps on some terminals.
	c.bar = page.Shorten(fmt.Sprintf("[%-*s] %3d%%  %s", length, filled, int(100*fraction), label), c.columns-1)
	if time.Since(c.drawn) >= 100*time.Millisecond {
		fmt.Fprint(c.out, eraseLine+c.bar)
		c.drawn = time.Now()
	}
}

// Note prints lines that stay, with any control characters replaced.
func (c *Console) Note(text string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var out strings.Builder
	if c.bar != "" {
		out.WriteString(eraseLine)
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		out.WriteString(page.Printable(line) + "\n")
	}
	fmt.Fprint(c.out, out.String()+c.bar)
}

// Warn prints each warning as a note, with its advice.
func (c *Console) Warn(warnings []results.Finding) {
	for _, w := range warnings {
		c.Tell(strings.TrimSpace(fmt.Sprintf("%s: %s %s", w.Severity, w.Message, w.Advice)))
	}
}

// Tell prints each message as a note of one line, after the program's name.
func (c *Console) Tell(messages ...string) {
	for _, message := range messages {
		c.Note("mpibench: " + page.Printable(message))
	}
}

// Done erases the bar. It may be called more than once.
func (c *Console) Done() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar != "" {
		fmt.Fprint(c.out, eraseLine)
	}
	c.bar, c.drawn = "", time.Time{}
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/mpibench/mpibench/internal/render/page"
)

// progress keeps a bar on the last line of a terminal, with notes above it. Elsewhere it prints only
// the notes. It draws only when it is called, so it takes no CPU from a measurement.
// Its methods may be called from any goroutine.
type progress struct {
	out io.Writer
	// columns is the width of the terminal, and 0 off one.
	columns int

	mutex sync.Mutex
	bar   string
	drawn time.Time
}

const eraseLine = "\r\x1b[K"

func newProgress(stderr io.Writer) *progress {
	p := &progress{out: stderr}
	if file, ok := stderr.(*os.File); ok && page.IsTerminal(file) {
		p.columns = 80
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			p.columns = min(columns, 80)
		}
	}
	return p
}

// update shows how much is done, from 0 to 1, and what is being done. It draws 10 times a second at most.
func (p *progress) update(fraction float64, label string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.columns == 0 {
		return
	}
	if fraction = min(fraction, 1); !(fraction > 0) {
		fraction = 0
	}
	length := p.columns / 4
	filled := strings.Repeat("=", int(fraction*float64(length)))
	// The last column stays empty, since a full line wraps on some terminals.
	p.bar = page.Shorten(fmt.Sprintf("[%-*s] %3d%%  %s", length, filled, int(100*fraction), label), p.columns-1)
	if time.Since(p.drawn) >= 100*time.Millisecond {
		fmt.Fprint(p.out, eraseLine+p.bar)
		p.drawn = time.Now()
	}
}

// note prints lines that stay.
func (p *progress) note(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var out strings.Builder
	if p.bar != "" {
		out.WriteString(eraseLine)
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		out.WriteString(page.Printable(line) + "\n")
	}
	fmt.Fprint(p.out, out.String()+p.bar)
}

// done erases the bar. It may be called more than once.
func (p *progress) done() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != "" {
		fmt.Fprint(p.out, eraseLine)
	}
	p.bar, p.drawn = "", time.Time{}
}

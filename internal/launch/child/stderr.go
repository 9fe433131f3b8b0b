package child

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode"
)

const (
	keptLines    = 12
	maxLineBytes = 4096
	// harmless is what srun says to --cpu-bind=none at a site that never binds.
	harmless = "lacks support for cpu binding"
)

// printing keeps the lines of different children apart.
var printing sync.Mutex

// stderrLog passes a child's stderr on by lines, and keeps the last few to explain a failure.
type stderrLog struct {
	to    io.Writer
	label string

	mu      sync.Mutex
	held    bool
	partial []byte
	last    []string
}

func (l *stderrLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(l.partial) > maxLineBytes {
			l.endLine()
		}
	}
	return len(p), nil
}

func (l *stderrLog) endLine() {
	line := Printable(string(l.partial))
	l.partial = nil
	if strings.Trim(line, "-=*@ \t") == "" || strings.HasSuffix(line, harmless) {
		return // blank, a rule, or nothing to act on
	}
	l.last = append(l.last[max(0, len(l.last)+1-keptLines):], strings.TrimSpace(line))
	if !l.held {
		printing.Lock()
		defer printing.Unlock()
		_, _ = io.WriteString(l.to, l.label+line+"\n") // there is nowhere to report it
	}
}

// Printable drops control characters, which a terminal would act on.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func (l *stderrLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLine()
}

// hold keeps further lines from the user: they are the noise of a launcher that we are ending.
func (l *stderrLog) hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = true
}

// release shows further lines, and forgets the banners that came before.
func (l *stderrLog) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held, l.last = false, nil
}

// StderrTail is the end of a sentence that quotes the program's last lines of stderr, if there were any.
func (p *Process) StderrTail() string {
	p.stderr.mu.Lock()
	defer p.stderr.mu.Unlock()
	if len(p.stderr.last) == 0 {
		return ""
	}
	return ": " + strings.Join(p.stderr.last, " ")
}

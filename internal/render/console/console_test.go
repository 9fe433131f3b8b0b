package console

import (
	"strings"
	"testing"
)

func TestProgressOffATerminalPrintsOnlyNotes(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.Progress(0.5, "latency")
	c.Note("n1: \x1b[2J\nsecond line\n")
	c.Done()
	if got := out.String(); got != "n1: \ufffd[2J\nsecond line\n" {
		t.Errorf("got %q", got)
	}
}

func TestProgressKeepsItsBarBelowTheNotes(t *testing.T) {
	var out strings.Builder
	c := &Console{out: &out, columns: 32}
	c.Progress(0.5, "a label that is far too long")
	c.Note("a note")
	c.Done()
	c.Done()
	const bar = "[====    ]  50%  a label that.."
	if got, want := out.String(), eraseLine+bar+eraseLine+"a note\n"+bar+eraseLine; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

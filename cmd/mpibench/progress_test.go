package main

import (
	"strings"
	"testing"
)

func TestProgressOffATerminalPrintsOnlyNotes(t *testing.T) {
	var out strings.Builder
	p := newProgress(&out)
	p.update(0.5, "latency")
	p.note("n1: \x1b[2J\nsecond line\n")
	p.done()
	if got := out.String(); got != "n1: \ufffd[2J\nsecond line\n" {
		t.Errorf("got %q", got)
	}
}

func TestProgressKeepsItsBarBelowTheNotes(t *testing.T) {
	var out strings.Builder
	p := &progress{out: &out, columns: 32}
	p.update(0.5, "a label that is far too long")
	p.note("a note")
	p.done()
	p.done()
	const bar = "[====    ]  50%  a label that.."
	if got, want := out.String(), eraseLine+bar+eraseLine+"a note\n"+bar+eraseLine; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package main

import (
	"strings"
	"testing"
)

// outcome is what a command left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// call runs a command line in this process. Commands that start ranks are tested in e2e.
func call(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	code := execute(t.Context(), args, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func TestUnknownFlagIsAUsageError(t *testing.T) {
	got := call(t, "--frobnicate")
	if got.code != exitFailed || !strings.Contains(got.stderr, "--frobnicate") || got.stdout != "" {
		t.Errorf("got %+v, want exit 2 and the flag named on stderr", got)
	}
}

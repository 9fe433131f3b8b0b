package lab

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// again returns the arguments that run the calling test once more, in another process.
func again(t *testing.T) []string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, "-test.v", "-test.run", onlyTest(t.Name())}
}

// onlyTest is the -run pattern for one test, and those of its subtests that the user chose.
func onlyTest(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	if run := flag.Lookup("test.run"); run != nil {
		if chosen := strings.Split(run.Value.String(), "/"); len(chosen) > len(levels) {
			levels = append(levels, chosen[len(levels):]...)
		}
	}
	return strings.Join(levels, "/")
}

// relay runs a command that holds again's arguments, and gives the test the outcome that it had there.
func relay(t *testing.T, where string, cmd *exec.Cmd) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	// The bar keeps go test from reading the inner run's lines as its own.
	quoted := "| " + strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", "\n| ")
	switch {
	case err == nil && strings.Contains(quoted, "--- PASS: "+t.Name()+" "):
		t.Logf("in %s:\n%s", where, quoted)
	case err == nil && strings.Contains(quoted, "--- SKIP: "+t.Name()+" "):
		t.Skipf("in %s:\n%s", where, quoted)
	default:
		t.Fatalf("in %s (%v):\n%s", where, err, quoted)
	}
}

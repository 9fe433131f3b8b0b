package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpibench/mpibench/internal/lab"
)

// inTerminal returns what a command printed on a terminal of 80 by 24, after its progress bar.
func inTerminal(t *testing.T, dir, args string) string {
	t.Helper()
	lab.Need(t, "script")
	command := "stty cols 80 rows 24; TERM=xterm NO_COLOR=1 " + shellescape.Quote(lab.Binary(t)) + " " + args
	out := start(t, dir, "script", "--quiet", "--return", "--command", command, os.DevNull).wait().want(t, 0).stdout
	parts := strings.Split(out, "\r\x1b[K")
	return strings.ReplaceAll(parts[len(parts)-1], "\r\n", "\n")
}

func TestRunPrintsOneScreenInATerminal(t *testing.T) {
	const run = "run --path tcp --probe latency,bandwidth --sizes 8:1KiB --iterations 10 --repeats 1"
	dir := t.TempDir()
	out := inTerminal(t, dir, run+" --out short")
	lines := strings.Split(out, "\n")
	screen := strings.Join(lines[max(len(lines)-24, 0):], "\n")
	for _, text := range []string{"Measured on", "Latency (us)  * tcp", "Bandwidth (MB/s)  * tcp", "--hosts", "short/report.html"} {
		if !strings.Contains(screen, text) {
			t.Errorf("no %q on the screen:\n%s", text, out)
		}
	}
	for _, w := range lab.Saved(t, filepath.Join(dir, "short/result.json")).Warnings {
		if strings.Count(strings.Join(strings.Fields(out), " "), w.Message) != 1 {
			t.Errorf("%q is not there once:\n%s", w.Message, out)
		}
	}
	if out := inTerminal(t, dir, run+" --verbose --out long"); !strings.Contains(out, "Bandwidth on tcp") {
		t.Errorf("--verbose gave no tables:\n%s", out)
	}
}

// Package e2e tests the built binary as its users run it.
package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// hangLimit is far beyond any honest command, on however busy a machine.
const hangLimit = 4 * time.Minute

// outcome is what a command left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// process is a command that has started.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

// start starts any program in dir. The test's end kills it.
func start(t *testing.T, dir, program string, args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), t: t}
	p.Dir, p.Stdout, p.Stderr, p.WaitDelay = dir, &p.stdout, &p.stderr, 10*time.Second
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) wait() outcome {
	_ = p.Wait() // the exit code tells
	return outcome{p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// mpibench runs the binary in dir.
func mpibench(t *testing.T, dir string, args ...string) outcome {
	t.Helper()
	return start(t, dir, lab.Binary(t), args...).wait()
}

// want stops the test unless the command had this exit code, and printed each of the texts.
func (o outcome) want(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	if o.code != code {
		t.Fatalf("exit %d, want %d\nstdout:\n%s\nstderr:\n%s", o.code, code, o.stdout, o.stderr)
	}
	unwrapped := strings.Join(strings.Fields(o.stdout+o.stderr), " ")
	for _, text := range texts {
		if !strings.Contains(unwrapped, text) {
			t.Fatalf("output lacks %q\nstdout:\n%s\nstderr:\n%s", text, o.stdout, o.stderr)
		}
	}
	return o
}

// saved reads the result in an output folder.
func saved(t *testing.T, folder ...string) *results.Result {
	t.Helper()
	result, err := readResult(filepath.Join(folder...))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func readResult(folder string) (*results.Result, error) {
	file, err := os.Open(filepath.Join(folder, "result.json"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return results.Read(file)
}

// await polls until a condition holds.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(hangLimit); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitPoint waits until a running command has saved its first point.
func awaitPoint(t *testing.T, folder ...string) {
	t.Helper()
	await(t, "a saved point", func() bool {
		result, err := readResult(filepath.Join(folder...))
		return err == nil && len(result.Points) > 0
	})
}

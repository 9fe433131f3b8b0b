//go:build unix

package transporttest

import (
	"syscall"
	"testing"
)

// freeze returns once the process has stopped.
func (p *process) freeze(t *testing.T) {
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	if _, err := syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
}

func (p *process) thaw(t *testing.T) {
	if err := p.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
}

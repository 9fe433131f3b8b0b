package transporttest

import (
	"testing"

	"golang.org/x/sys/windows"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// freeze suspends every thread of the process, as Resource Monitor does.
func (p *process) freeze(t *testing.T) {
	p.callOn(t, "NtSuspendProcess")
	if !sys.Stopped(p.cmd.Process) {
		t.Error("a suspended process is not seen as stopped")
	}
}

func (p *process) thaw(t *testing.T) {
	p.callOn(t, "NtResumeProcess")
	if sys.Stopped(p.cmd.Process) {
		t.Error("a resumed process is seen as stopped")
	}
}

func (p *process) callOn(t *testing.T, function string) {
	var status uintptr
	err := p.cmd.Process.WithHandle(func(handle uintptr) {
		status, _, _ = windows.NewLazySystemDLL("ntdll.dll").NewProc(function).Call(handle)
	})
	if err != nil || status != 0 {
		t.Fatalf("%s gave status %#x (%v)", function, status, err)
	}
}

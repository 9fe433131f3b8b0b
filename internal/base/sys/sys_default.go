//go:build !linux

package sys

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"time"
)

// Supported says why this system cannot measure. The other calls here, which the Linux files describe, do nothing.
func Supported() error {
	return errors.New("measuring needs Linux; here, use report, compare, import or advise on results from there")
}

type Sleeper struct{}

func (*Sleeper) Sleep([]Waker, time.Duration) {}

func StartSelf(Self) (*exec.Cmd, *os.File, []byte, error) { return nil, nil, nil, Supported() }
func Parent() (io.ReadWriter, []byte, error)              { return nil, nil, Supported() }
func Stopped(*os.Process) bool                            { return false }
func Ending(state *os.ProcessState) string                { return "ended: " + state.String() }
func AllowedCPUs() []int                                  { return nil }
func PinProcess([]int) error                              { return Supported() }
func PinThread([]int) error                               { return Supported() }
func Yield()                                              {}
func CPUTime() time.Duration                              { return 0 }
func Map(int) ([]byte, error)                             { return nil, Supported() }
func Unmap([]byte) error                                  { return nil }
func PageSize([]byte) int                                 { return 0 }
func PeakMemory() int64                                   { return 0 }
func CheckOpenFiles(int) error                            { return nil }
func ForbidFragments(*net.UDPConn, bool) (int, error)     { return 0, Supported() }
func bindToDevice(uintptr, string) error                  { return nil }

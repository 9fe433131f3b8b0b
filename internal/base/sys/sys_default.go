//go:build !linux && !windows

package sys

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Supported says why this system cannot measure. The other calls here, which the Linux files describe, do nothing.
func Supported() error {
	return errors.New("measuring needs Linux or Windows; here, use report, compare, import or advise")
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

type Neighbour int

const (
	Send Call = iota
	Receive
	ReadAcross
	WriteAcross
)

func Detach(net.Conn) (int, error)                                   { return -1, Supported() }
func Transfer(Call, int, []byte) (_, _ uintptr, _ syscall.Errno)     { return 0, 0, syscall.ENOSYS }
func Ring(int, []byte)                                               {}
func Drain(int, []byte) bool                                         { return true }
func CloseSocket(int)                                                {}
func ListenForNeighbours() (net.Listener, error)                     { return nil, Supported() }
func OfferMemory(net.Conn, int) ([]byte, error)                      { return nil, Supported() }
func AcceptMemory(net.Conn) ([]byte, error)                          { return nil, Supported() }
func NeighbourAt(net.Conn) (Neighbour, error)                        { return 0, Supported() }
func (Neighbour) Copy(Call, []byte, uint64) (uintptr, syscall.Errno) { return 0, syscall.ENOSYS }

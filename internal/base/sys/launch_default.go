//go:build !linux

package sys

import (
	"errors"
	"net"
	"os"
	"syscall"
)

func ChildAttributes(bool) *syscall.SysProcAttr    { return nil }
func SignalGroup(int, syscall.Signal)              {}
func TakeOverStdio() (in, out *os.File, err error) { return nil, nil, errors.ErrUnsupported }
func Inheritable(*net.TCPConn) (int, error)        { return 0, errors.ErrUnsupported }
func OpenPrivate(string) (*os.File, error)         { return nil, errors.ErrUnsupported }
func Uname() (string, error)                       { return "", errors.ErrUnsupported }

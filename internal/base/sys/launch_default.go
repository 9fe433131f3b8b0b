//go:build !linux && !windows

package sys

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

func ChildAttributes(bool) *syscall.SysProcAttr             { return nil }
func SignalGroup(int, syscall.Signal)                       {}
func TakeOverStdio() (io.ReadCloser, io.WriteCloser, error) { return nil, nil, errors.ErrUnsupported }
func Inheritable(*net.TCPConn) (int, error)                 { return 0, errors.ErrUnsupported }
func OpenPrivate(string) (*os.File, error)                  { return nil, errors.ErrUnsupported }
func Uname() (string, error)                                { return "", errors.ErrUnsupported }

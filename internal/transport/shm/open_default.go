//go:build !linux

package shm

import (
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/transport"
)

func open(transport.Setup) (transport.Transport, error) { return nil, sys.Supported() }

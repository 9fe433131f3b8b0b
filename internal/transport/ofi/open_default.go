//go:build !linux || !cgo

package ofi

import (
	"errors"

	"github.com/mpibench/mpibench/internal/transport"
)

var errNotBuilt = errors.New("this mpibench cannot load libfabric: use a build for Linux with cgo")

func checkProvider(string) error { return errNotBuilt }

func open(transport.Setup) (transport.Transport, error) { return nil, errNotBuilt }

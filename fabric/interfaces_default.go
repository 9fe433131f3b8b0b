//go:build !linux && !windows

package fabric

import (
	"errors"

	"github.com/mpibench/mpibench/results"
)

func liveInterfaces() ([]results.Interface, error) { return nil, errors.ErrUnsupported }

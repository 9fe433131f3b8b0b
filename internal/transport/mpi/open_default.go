//go:build !windows && (!linux || !cgo)

package mpi

import (
	"errors"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Available says why this build cannot measure MPI.
func Available() error {
	return errors.New("this mpibench was built without the mpi path, which needs Linux and cgo; " +
		"build it there with CGO_ENABLED=1")
}

func refuses(schedule.Op) error { return nil }

// Open fails in this build.
func Open(transport.Config, string) (transport.Transport, *results.MPI, error) {
	return nil, &results.MPI{}, Available()
}

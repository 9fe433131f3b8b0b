package shm

import (
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Driver is the shm path.
var Driver = &transport.Driver{Path: results.PathShm, Title: "Shared memory", Default: true, SameHost: true, Open: open}

func open(setup transport.Setup) (transport.Transport, error) {
	return New(setup.Config, setup.Identity.Secret), nil
}

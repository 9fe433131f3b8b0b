package shm

import "github.com/mpibench/mpibench/internal/transport"

func open(setup transport.Setup) (transport.Transport, error) {
	return New(setup.Config, setup.Identity.Secret), nil
}

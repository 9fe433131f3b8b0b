//go:build !amd64

package shm

import "sync/atomic"

// publish stores a value after all earlier loads and stores.
func publish(at *uint64, value uint64) { atomic.StoreUint64(at, value) }

func pause() {}

//go:build !amd64

package engine

func sum(to, a, b []float32) { sumPortable(to, a, b) }

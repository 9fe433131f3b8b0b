//go:build !linux

package sys

func Preemptions() int { return 0 }

//go:build !linux

package sys

func bindToDevice(uintptr, string) error { return nil }

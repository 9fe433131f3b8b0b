package sys

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

func bindToDevice(fd uintptr, name string) error {
	err := unix.BindToDevice(int(fd), name)
	if err == nil || errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOPROTOOPT) {
		return nil
	}
	return fmt.Errorf("binding to %s: %w", name, err)
}

package interrupt

import (
	"os"

	"golang.org/x/sys/unix"
)

// InForeground reports whether this process is in its terminal's foreground group, all of which gets a Ctrl-C.
func InForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

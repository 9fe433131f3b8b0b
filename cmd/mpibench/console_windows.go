package main

import "golang.org/x/sys/windows"

// Windows' console shows colours and redraws a line of progress only if it is asked to.
func init() {
	for _, output := range []windows.Handle{windows.Stdout, windows.Stderr} {
		var mode uint32
		if windows.GetConsoleMode(output, &mode) == nil {
			_ = windows.SetConsoleMode(output, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
		}
	}
}

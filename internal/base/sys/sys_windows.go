package sys

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The calls that package windows lacks come from these.
var (
	kernel32 = windows.NewLazySystemDLL("kernel32.dll")
	ntdll    = windows.NewLazySystemDLL("ntdll.dll")
	winsock  = windows.NewLazySystemDLL("ws2_32.dll")
)

// Supported says why this system cannot measure, or returns nil.
func Supported() error { return nil }

var (
	queryPerformanceCounter = kernel32.NewProc("QueryPerformanceCounter").Addr()
	ticksPerSecond          = readTicks(kernel32.NewProc("QueryPerformanceFrequency").Addr())
	firstTick               = readTicks(queryPerformanceCounter)
)

// readTicks calls a function of the performance counter, which never fails.
func readTicks(function uintptr) (ticks int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&ticks)))
	return ticks
}

// Now reads the performance counter, which usually steps by 100 ns. time.Now steps by up to 15.6 ms.
func Now() time.Duration {
	ticks := readTicks(queryPerformanceCounter) - firstTick
	seconds, rest := ticks/ticksPerSecond, ticks%ticksPerSecond // apart, or the product would overflow
	return time.Duration(seconds)*time.Second + time.Duration(rest)*time.Second/time.Duration(ticksPerSecond)
}

// WallClock returns the time of day, without time.Now's steps.
func WallClock() time.Time {
	var now windows.Filetime
	windows.GetSystemTimePreciseAsFileTime(&now)
	return time.Unix(0, now.Nanoseconds())
}

// CPUTime is always 0. Windows charges processor time in ticks of 15.6 ms, which are longer than a batch.
func CPUTime() time.Duration { return 0 }

// release closes a handle through which nothing was written.
func release(handle windows.Handle) { _ = windows.CloseHandle(handle) }

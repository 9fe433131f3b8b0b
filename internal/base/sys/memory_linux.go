package sys

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Map returns zeroed, private memory outside the Go heap.
func Map(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// Unmap releases memory that this package has mapped. Nil is left alone.
func Unmap(memory []byte) error {
	if memory == nil {
		return nil
	}
	return unix.Munmap(memory)
}

// PeakMemory returns the most bytes that this process has held in RAM, or 0 where that is unknown.
// getrusage would count the agent's memory from before the exec.
func PeakMemory() (peak int64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &peak)
	return peak << 10
}

// PageSize returns the size of the pages that hold most of a block of memory, or 0 where that cannot be told.
func PageSize(memory []byte) int {
	maps, _ := os.ReadFile("/proc/self/smaps")
	resident, huge := residentAt(string(maps), uintptr(unsafe.Pointer(unsafe.SliceData(memory))))
	switch {
	case resident == 0:
		return 0
	case 2*huge <= resident:
		return os.Getpagesize()
	}
	size := 0
	text, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")
	_, _ = fmt.Sscan(string(text), &size)
	return size
}

// residentAt finds the mapping around an address in the text of /proc/PID/smaps. It returns how many KiB of it
// are in RAM, and how many of those are in huge pages.
func residentAt(maps string, address uintptr) (resident, huge int) {
	inside := false
	for line := range strings.Lines(maps) {
		var start, end uintptr
		name, rest, _ := strings.Cut(line, " ")
		switch {
		case !strings.HasSuffix(name, ":"):
			_, _ = fmt.Sscanf(name, "%x-%x", &start, &end)
			inside = start <= address && address < end
		case inside && name == "Rss:":
			_, _ = fmt.Sscan(rest, &resident)
		case inside && name == "AnonHugePages:":
			_, _ = fmt.Sscan(rest, &huge)
		}
	}
	return resident, huge
}

// RaiseMemlock takes all the locked memory that the hard limit allows.
// If that fails, pinning tells the limit that holds.
func RaiseMemlock() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil {
		_ = unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: limit.Max, Max: limit.Max})
	}
}

package worker

import (
	"fmt"
	"os"
	"strings"
	"unsafe"
)

// pageSize returns the size of the pages that hold most of a block of memory, or 0 where that cannot be told.
func pageSize(memory []byte) int {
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

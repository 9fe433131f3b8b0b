package sys

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// bytesAt returns memory that Windows has mapped.
func bytesAt(address uintptr, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

func regionAt(address uintptr) (region windows.MemoryBasicInformation, err error) {
	err = windows.VirtualQuery(address, &region, unsafe.Sizeof(region))
	return region, os.NewSyscallError("VirtualQuery", err)
}

// Map returns zeroed, private memory outside the Go heap.
func Map(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT,
		windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return bytesAt(address, size), nil
}

// Unmap releases memory that this package has mapped. Nil is left alone.
func Unmap(memory []byte) error {
	const viewOfMapping = 0x40000 // MEM_MAPPED
	if memory == nil {
		return nil
	}
	address := uintptr(unsafe.Pointer(unsafe.SliceData(memory)))
	region, err := regionAt(address)
	if err != nil {
		return err
	}
	if region.Type == viewOfMapping {
		return windows.UnmapViewOfFile(address)
	}
	return windows.VirtualFree(address, 0, windows.MEM_RELEASE)
}

// newMapping makes zeroed memory that processes can share. It lasts while any has it open or mapped.
func newMapping(name *uint16, size int) (windows.Handle, error) {
	mapping, err := windows.CreateFileMapping(windows.InvalidHandle, nil, windows.PAGE_READWRITE,
		uint32(size>>32), uint32(size), name)
	return mapping, os.NewSyscallError("CreateFileMapping", err)
}

// mapView maps the whole of a mapping, rounded up to whole pages.
func mapView(mapping windows.Handle) ([]byte, error) {
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, 0)
	if err != nil {
		return nil, os.NewSyscallError("MapViewOfFile", err)
	}
	region, err := regionAt(address)
	return bytesAt(address, int(region.RegionSize)), err
}

var (
	getProcessMemoryInfo = kernel32.NewProc("K32GetProcessMemoryInfo")
	globalMemoryStatus   = kernel32.NewProc("GlobalMemoryStatusEx")
)

// PeakMemory returns the most bytes that this process has held in RAM, or 0 where that is unknown.
func PeakMemory() int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		_, _           uint32
		peakWorkingSet uintptr
		_              [7]uintptr
	}
	_, _, _ = getProcessMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)),
		unsafe.Sizeof(counters))
	return int64(counters.peakWorkingSet)
}

// HostMemory returns the bytes of RAM that the host has, and those that are free to use. Each is 0 if it is unknown.
func HostMemory() (total, available int64) {
	var status struct { // MEMORYSTATUSEX
		length, _        uint32
		total, available int64
		_                [5]int64
	}
	status.length = uint32(unsafe.Sizeof(status))
	_, _, _ = globalMemoryStatus.Call(uintptr(unsafe.Pointer(&status)))
	return status.total, status.available
}

// PageSize returns the size of ordinary pages. Windows gives large ones only to a program that asks.
func PageSize([]byte) int { return os.Getpagesize() }

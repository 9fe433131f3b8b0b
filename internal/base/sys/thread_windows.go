package sys

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	getProcessorInformation = kernel32.NewProc("GetLogicalProcessorInformationEx")
	getProcessAffinityMask  = kernel32.NewProc("GetProcessAffinityMask")
	setProcessAffinityMask  = kernel32.NewProc("SetProcessAffinityMask")
	getThreadGroupAffinity  = kernel32.NewProc("GetThreadGroupAffinity")
	setThreadGroupAffinity  = kernel32.NewProc("SetThreadGroupAffinity")
	switchToThread          = kernel32.NewProc("SwitchToThread")
)

// Windows puts CPUs in groups of up to 64. A CPU's number here is 64 times its group, plus its place in that.
const groupSize = 64

// affinity is a GROUP_AFFINITY: some CPUs of one group.
type affinity struct {
	mask  uint64
	group uint16
	_     [3]uint16
}

func (a affinity) cpus() (cpus []int) {
	for place := range groupSize {
		if a.mask>>place&1 != 0 {
			cpus = append(cpus, int(a.group)*groupSize+place)
		}
	}
	return cpus
}

// affinityOf returns those of the CPUs that are in the first one's group.
func affinityOf(cpus []int) affinity {
	a := affinity{group: uint16(cpus[0] / groupSize)}
	for _, cpu := range cpus {
		if cpu/groupSize == int(a.group) {
			a.mask |= 1 << (cpu % groupSize)
		}
	}
	return a
}

// Cores lists the CPUs of each of the host's cores. It is empty if Windows does not tell.
var Cores = sync.OnceValue(func() (cores [][]int) {
	// The offsets are those in a SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX that describes a core.
	const relationCore, sizeAt, maskAt, groupAt = 0, 4, 32, 40
	var size uint32
	_, _, _ = getProcessorInformation.Call(relationCore, 0, uintptr(unsafe.Pointer(&size)))
	records := make([]byte, size)
	ok, _, _ := getProcessorInformation.Call(relationCore, uintptr(unsafe.Pointer(unsafe.SliceData(records))),
		uintptr(unsafe.Pointer(&size)))
	for order := binary.NativeEndian; ok != 0 && len(records) > 0; records = records[order.Uint32(records[sizeAt:]):] {
		core := affinity{mask: order.Uint64(records[maskAt:]), group: order.Uint16(records[groupAt:])}
		cores = append(cores, core.cpus())
	}
	return cores
})

// AllowedCPUs lists the CPUs that this process may run on. Unless it was confined, those are all of every group.
func AllowedCPUs() []int {
	var own, whole uint64
	_, _, _ = getProcessAffinityMask.Call(uintptr(windows.CurrentProcess()),
		uintptr(unsafe.Pointer(&own)), uintptr(unsafe.Pointer(&whole)))
	if own == whole { // both are 0 for a process with threads in several groups
		return slices.Sorted(slices.Values(slices.Concat(Cores()...)))
	}
	return affinity{mask: own, group: ownGroup()}.cpus()
}

func ownGroup() uint16 {
	var a affinity
	_, _, _ = getThreadGroupAffinity.Call(uintptr(windows.CurrentThread()), uintptr(unsafe.Pointer(&a)))
	return a.group
}

// PinProcess confines every thread to some CPUs. Windows can do that only within the process's own group,
// so for other CPUs it does nothing, and PinThread alone moves the threads that measure.
func PinProcess(cpus []int) error {
	a := affinityOf(cpus)
	if a.group != ownGroup() || slices.Min(cpus)/groupSize != slices.Max(cpus)/groupSize {
		return nil
	}
	if ok, _, err := setProcessAffinityMask.Call(uintptr(windows.CurrentProcess()), uintptr(a.mask)); ok == 0 {
		return fmt.Errorf("pinning to CPUs %v: %w", cpus, err)
	}
	return nil
}

// PinThread confines the calling thread to some CPUs of one group.
func PinThread(cpus []int) error {
	a := affinityOf(cpus)
	ok, _, err := setThreadGroupAffinity.Call(uintptr(windows.CurrentThread()), uintptr(unsafe.Pointer(&a)), 0)
	if ok == 0 {
		return fmt.Errorf("pinning to CPUs %v: %w", cpus, err)
	}
	return nil
}

// Yield offers the CPU to other threads.
func Yield() { _, _, _ = syscall.SyscallN(switchToThread.Addr()) }

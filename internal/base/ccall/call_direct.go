//go:build linux && cgo && !go1.27 && !plaincgo

package ccall

import "unsafe"

// Call runs a C function of one pointer that neither blocks nor calls back, on the system stack.
//
// It is the second half of a cgo call. The first tells the scheduler of a system call, which doubles
// the cost. Worse, the scheduler's monitor then takes a polling rank's P away every 10 ms, and after
// each time wakes on that rank's core every 20 us for a while.
//
// The runtime makes no promise about this function, so only versions of Go that were tried use it.
//
//go:linkname Call runtime.asmcgocall
//go:noescape
func Call(function, argument unsafe.Pointer) int32

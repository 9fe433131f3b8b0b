//go:build linux && cgo && (go1.27 || plaincgo)

package ccall

// static int call(void *function, void *argument) { return ((int (*)(void *))function)(argument); }
import "C"

import "unsafe"

// Call runs a C function of one pointer, as an ordinary cgo call.
func Call(function, argument unsafe.Pointer) int32 { return int32(C.call(function, argument)) }

//go:build linux && cgo && (go1.27 || plaincgo)

package ccall

// static int call(char *function, char *argument) { return ((int (*)(void *))function)(argument); }
import "C"

import "unsafe"

// Call runs a C function of one pointer, as an ordinary cgo call.
//
// cgo searches the heap behind each void pointer for other Go pointers, and takes a char pointer on trust.
func Call(function, argument unsafe.Pointer) int32 {
	return int32(C.call((*C.char)(function), (*C.char)(argument)))
}

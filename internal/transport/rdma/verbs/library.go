//go:build linux && cgo

package verbs

// #cgo LDFLAGS: -ldl
// #include "library.h"
import "C"

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

// Load opens libibverbs, once. Nothing else in the package may be called until it has succeeded.
var Load = sync.OnceValue(func() error {
	if reason := C.verbs_load(); reason != nil {
		return errors.New(C.GoString(reason))
	}
	return nil
})

// failed is the error of a call that sets errno, which not every provider remembers to do.
func failed(call string, errno error) error {
	if errno == nil {
		errno = syscall.EIO
	}
	return os.NewSyscallError(call, errno)
}

// check is the error of a call that returns its errno.
func check(call string, result C.int) error {
	if result == 0 {
		return nil
	}
	return os.NewSyscallError(call, syscall.Errno(max(result, -result)))
}

//go:build unix

package openfiles

import "syscall"

// limit is the hard limit, since Go raises the soft one to it.
func limit() uint64 {
	var files syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // it cannot fail with these arguments
	return uint64(files.Max)                             //nolint:unconvert // it is signed on FreeBSD
}

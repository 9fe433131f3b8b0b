//go:build !unix

package openfiles

// limit is Windows' limit on the handles of a process.
func limit() uint64 { return 1 << 24 }

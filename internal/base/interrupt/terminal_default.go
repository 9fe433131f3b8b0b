//go:build !linux

package interrupt

// InForeground is false where mpibench starts no other program.
func InForeground() bool { return false }

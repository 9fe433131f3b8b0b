// Package memcopy copies buffers that other CPUs have touched.
//
// Go's copy uses REP MOVS from 2 KiB up. On AMD processors that is slower than vector loads once
// the data is in another core's cache or past the second level, which is where messages are.
package memcopy

// Copy copies as much as the shorter slice holds. They must not overlap.
func Copy(to, from []byte) {
	n := min(len(to), len(from))
	done := copyBlocks(to[:n], from[:n])
	copy(to[done:n], from[done:n])
}

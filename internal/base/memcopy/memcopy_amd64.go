package memcopy

import "golang.org/x/sys/cpu"

// block is how much one turn of copyAVX's loop moves.
const block = 128

// copyBlocks copies a prefix, and returns its length.
func copyBlocks(to, from []byte) int {
	if len(to) < 2*block || !cpu.X86.HasAVX {
		return 0
	}
	n := len(to) &^ (block - 1)
	copyAVX(&to[0], &from[0], n)
	return n
}

//go:noescape
func copyAVX(to, from *byte, n int)

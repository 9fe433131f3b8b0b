//go:build !amd64

package memcopy

func copyBlocks(_, _ []byte) int { return 0 }

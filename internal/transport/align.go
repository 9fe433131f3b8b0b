package transport

import "unsafe"

// Every path gets the pages that the system gives an application: none asks for huge ones. Each starts its
// memory on a huge page's boundary, so that where the system gives those unasked, all paths get them alike.
const hugePage = 2 << 20

// Padded returns how much to reserve, so that Aligned finds room for size bytes in whole huge pages.
func Padded(size int) int { return (size/hugePage + 2) * hugePage }

// Aligned returns the size bytes of a padded block that start on a huge page's boundary.
func Aligned(block []byte, size int) []byte {
	start := -uintptr(unsafe.Pointer(&block[0])) % hugePage
	return block[start:][:size]
}

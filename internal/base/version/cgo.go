//go:build cgo

package version

// Cgo is set in a build that can open C libraries.
const Cgo = true

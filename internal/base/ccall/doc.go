// Package ccall calls C on a hot path, as cheaply as the version of Go allows.
package ccall

// Package tcp moves messages over non-blocking sockets, with one system call for each.
//
// Both ends know every message's length, so nothing but the payload is sent. An empty message is one byte.
package tcp

import (
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Driver is the tcp path.
var Driver = &transport.Driver{
	Path: results.PathTCP, Title: "TCP", Default: true, UsesIP: true, Streams: true, Open: open,
}

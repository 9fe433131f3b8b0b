package view

import (
	"strings"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

// networkDirect tells of a Windows host's NetworkDirect providers.
func networkDirect(host results.Host) []page.Block {
	var text string
	switch w := host.Windows; {
	case w == nil:
		return nil
	case w.NetworkDirect == nil:
		text = "The NetworkDirect providers could not be listed."
	case len(w.NetworkDirect) == 0:
		text = "No NetworkDirect provider is installed, so MS-MPI uses sockets between hosts."
	default:
		text = "MS-MPI can use RDMA through these NetworkDirect providers: " +
			strings.Join(w.NetworkDirect, "; ") + "."
	}
	return []page.Block{page.Paragraph(text)}
}

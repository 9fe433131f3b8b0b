// Package paths is the one list of the paths that mpibench can measure.
package paths

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/base/version"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/auto"
	"github.com/mpibench/mpibench/internal/transport/mpi"
	"github.com/mpibench/mpibench/internal/transport/ofi"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/internal/transport/shm"
	"github.com/mpibench/mpibench/internal/transport/tcp"
	"github.com/mpibench/mpibench/results"
)

// All lists the paths. Between hosts, a later default path is preferred to an earlier one.
var All = []*transport.Driver{
	shm.Driver,
	tcp.Driver,
	rdma.Driver,
	ofi.Driver,
	mpi.Driver,
	auto.Driver,
}

// Find returns a path's driver. For an unknown path it returns one that has no traits, and fails to open.
func Find(path results.Path) *transport.Driver {
	for _, d := range All {
		if d.Path == path {
			return d
		}
	}
	return &transport.Driver{Path: path, Open: func(transport.Setup) (transport.Transport, error) {
		return nil, fmt.Errorf("no path is called %q", path)
	}}
}

// Names lists the paths that have a trait.
func Names(has func(*transport.Driver) bool) []string {
	names := []string{}
	for _, d := range All {
		if has(d) {
			names = append(names, string(d.Path))
		}
	}
	return names
}

// Built reports whether this build can measure a path, given the hardware and libraries.
func Built(d *transport.Driver) bool { return sys.Supported() == nil && (version.Cgo || !d.NeedsCgo) }

// Defaults are the default paths, sorted by whether some hosts can use them.
type Defaults struct {
	Usable   []*transport.Driver
	Unusable []Unusable
}

// Unusable says why a path cannot be used.
type Unusable struct {
	*transport.Driver
	Why error
}

// TryDefaults calls try for each default path that suits the hosts. A default may be left out, but
// a path that the user's settings ask for is never replaced: if that one is unusable, it fails.
func TryDefaults(
	hosts []results.Host, network results.Network, oneHost bool, try func(*transport.Driver) error,
) (Defaults, error) {
	var defaults Defaults
	for _, d := range All {
		d = d.On(hosts, network)
		if !d.Default || d.SameHost && !oneHost {
			continue
		}
		switch err := try(d); {
		case err == nil:
			defaults.Usable = append(defaults.Usable, d)
		case d.AskedFor != nil && d.AskedFor(network):
			return defaults, fmt.Errorf("path %s: %w", d.Path, err)
		default:
			defaults.Unusable = append(defaults.Unusable, Unusable{d, err})
		}
	}
	if len(defaults.Usable) == 0 {
		return defaults, defaults.Unusable[0].Why
	}
	return defaults, nil
}

// Best returns the usable path that is preferred between hosts.
func (d Defaults) Best() *transport.Driver { return d.Usable[len(d.Usable)-1] }

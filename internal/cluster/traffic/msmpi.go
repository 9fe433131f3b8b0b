package traffic

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// TellMSMPI is Tell for Windows hosts, given MS-MPI's variables.
//
// MS-MPI has three channels: shared memory, NetworkDirect and sockets. Windows counts neither of the first two for a
// program, and counts no bytes on loopback. So those two are named only where everything else is ruled out.
func TellMSMPI(
	point *results.Point, sample results.Sample, hosts []results.Host, changes []results.Counter,
	variables map[string]string,
) results.Carrier {
	isDisabled := func(channel string) bool {
		value := cmp.Or(variables["MSMPI_DISABLE_"+channel], variables["MPICH_DISABLE_"+channel])
		return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(value))
	}
	mayUseND := !isDisabled("ND") && !slices.ContainsFunc(hosts, func(h results.Host) bool {
		return h.Windows != nil && h.Windows.NetworkDirect != nil && len(h.Windows.NetworkDirect) == 0
	})
	networkDirect := results.Carrier{Network: results.PathRDMA, Device: "NetworkDirect"}
	switch {
	case len(hosts) == 1 && !isDisabled("SHM"):
		return results.Carrier{Network: results.PathShm}
	case len(hosts) == 1 && !mayUseND:
		return results.Carrier{Network: results.PathTCP, Device: "lo"}
	case mayUseND && isDisabled("SOCK"):
		return networkDirect
	case len(hosts) == 1:
		return results.Carrier{}
	}
	if counted := Tell(point, sample, hosts, changes); counted.Network != "" {
		return counted
	}
	isCompressed := variables["MSMPI_SOCK_COMPRESSION_THRESHOLD"] != ""
	if mayUseND && !isCompressed && socketsWereQuiet(point, sample, hosts, changes) {
		return networkDirect
	}
	return results.Carrier{}
}

// socketsWereQuiet reports whether TCP sent far too few segments to have carried a sample. That can be told only where
// every message left its host. Each host's count must have risen, as its agent's own traffic ensures unless it wrapped.
func socketsWereQuiet(
	point *results.Point, sample results.Sample, hosts []results.Host, changes []results.Counter,
) bool {
	least, isEnough := leastTraffic(point, sample)
	isUncounted := func(h results.Host) bool {
		return !slices.ContainsFunc(changes, func(c results.Counter) bool {
			return c.Host == h.Name && c.Device == "tcp" && c.Name == "segments_out"
		})
	}
	return isEnough && point.Ranks == len(hosts) && !slices.ContainsFunc(hosts, isUncounted) &&
		gather(hosts, changes).segments < quiet*least.segments
}

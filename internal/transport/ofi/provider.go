package ofi

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// selection is how a rank tells a provider which device to use.
type selection int

const (
	// byName takes the domain that --device names, or else the first.
	byName selection = iota
	// byAddress takes the domain that has the rank's IP address.
	byAddress
	// byInterface takes the Slingshot device under the interface that has the rank's IP address.
	byInterface
	// byPort takes the domain of the RDMA port that was chosen for the rank.
	byPort
)

// provider holds what is known of a core provider. One that is not listed has only its name.
type provider struct {
	name string
	// network is what carries its traffic.
	network   results.Path
	selection selection
	// adapter is the kind of adapter that it is the native way to.
	adapter string
	// bypassesLocally is set where ranks of one host may talk through shared memory, and not the adapter.
	bypassesLocally bool
	// unitVariable is the environment variable that selects an adapter by its number, where the domain does not.
	unitVariable string
	// portVariable starts the names of the variables that bound the ports that it listens on.
	portVariable string
	// advice is added when an endpoint cannot be opened.
	advice string
}

// slingshot is a kind of adapter that the kernel shows as an Ethernet interface, and not as an RDMA port.
const slingshot = "Slingshot"

// providers lists those that are known. Of two for one adapter, the first is the default.
var providers = []provider{
	{name: "efa", network: results.PathRDMA, selection: byPort, adapter: results.PortEFA, bypassesLocally: true},
	{
		name: "cxi", network: results.PathRDMA, selection: byInterface, adapter: slingshot,
		advice: "Slingshot needs a VNI for the job: start the ranks with srun, " +
			"with SLURM_NETWORK=single_node_vni on one host, or enable the default CXI service",
	},
	{
		name: "opx", network: results.PathRDMA, selection: byPort, adapter: results.PortOmniPath,
		bypassesLocally: true, unitVariable: "FI_OPX_HFI_SELECT",
	},
	{
		name: "psm2", network: results.PathRDMA, selection: byPort, adapter: results.PortOmniPath,
		bypassesLocally: true, unitVariable: "HFI_UNIT",
	},
	{name: "verbs", network: results.PathRDMA, selection: byPort},
	{name: "tcp", network: results.PathTCP, selection: byAddress, portVariable: "FI_TCP_PORT"},
	{name: "net", network: results.PathTCP, selection: byAddress, portVariable: "FI_NET_PORT"},
	{name: "sockets", network: results.PathTCP, selection: byAddress},
	{name: "udp", network: results.NetworkUDP, selection: byAddress},
	{name: "shm", network: results.PathShm},
	{name: "sm2", network: results.PathShm},
}

// findProvider takes a name with or without the layer over the core, as in "udp;ofi_rxd".
func findProvider(name string) provider {
	core, _, _ := strings.Cut(name, ";")
	found := provider{}
	if i := slices.IndexFunc(providers, func(p provider) bool { return p.name == core }); i >= 0 {
		found = providers[i]
	}
	found.name = name
	return found
}

// hasAdapter reports whether a host has the provider's own kind of adapter, in any state.
func (p provider) hasAdapter(host results.Host) bool {
	if p.adapter == slingshot {
		return slices.ContainsFunc(host.Interfaces, isSlingshot)
	}
	return p.adapter != "" && slices.ContainsFunc(host.RDMAPorts, func(port results.RDMAPort) bool {
		return port.Kind == p.adapter
	})
}

// isSlingshot goes by the PCI ID of Cassini 1, or by the driver, whose names all start alike.
func isSlingshot(i results.Interface) bool {
	return i.PCI.ID == "17DB:0501" || strings.HasPrefix(i.Driver, "cxi")
}

// nativeProvider returns the provider of an adapter that half of the hosts have.
func nativeProvider(hosts []results.Host) (provider, bool) {
	for _, p := range providers {
		if halfHave(hosts, p.hasAdapter) {
			return p, true
		}
	}
	return provider{}, false
}

// halfHave reports whether half of the hosts, or more, have something. The rest are what a check should find.
func halfHave(hosts []results.Host, has func(results.Host) bool) bool {
	count := 0
	for _, host := range hosts {
		if has(host) {
			count++
		}
	}
	return count > 0 && 2*count >= len(hosts)
}

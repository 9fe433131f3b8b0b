package ofi

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
)

// Driver is the ofi path. Its other traits depend on the provider.
var Driver = &transport.Driver{
	Path: results.PathOFI, Title: "libfabric", Streams: true, NeedsCgo: true,
	AskedFor: func(network results.Network) bool { return network.Provider != "" },
	Adapt:    adapt, CheckProvider: checkProvider, Open: open,
}

// adapt takes the provider that was named, or else that of the hosts' adapters, or else verbs or tcp.
// Only the first two are reasons to measure the path when none is named.
func adapt(d *transport.Driver, hosts []results.Host, network results.Network) {
	p, isNative := nativeProvider(hosts)
	switch {
	case network.Provider != "":
		p = findProvider(network.Provider)
	case isNative:
	case len(network.Devices) > 0 || halfHave(hosts, hasVerbsPort):
		p = findProvider("verbs")
	default:
		p = findProvider("tcp")
	}
	d.Provider, d.Title = p.name, "libfabric's "+p.name+" provider"
	d.Default = isNative || network.Provider != ""
	d.SameHost = p.network == results.PathShm
	d.UsesIP = p.selection == byAddress || p.selection == byInterface
	if p.selection == byPort && p.adapter == "" {
		d.Choose = rdma.Driver.Choose
	} else if p.selection == byPort {
		d.Choose = p.choosePorts
	}
}

func hasVerbsPort(host results.Host) bool {
	kinds := []string{results.PortInfiniBand, results.PortRoCE, results.PortIWARP, results.PortSoftware}
	return slices.ContainsFunc(host.RDMAPorts, func(port results.RDMAPort) bool {
		return port.State == results.PortActive && slices.Contains(kinds, port.Kind)
	})
}

// choosePorts gives each rank the port that --device names for it, or else its host's first active one.
func (p provider) choosePorts(hosts []results.Host, network results.Network, ranks []results.Placement) error {
	onHost := map[string]int{}
	for rank, host := range hosts {
		device := ""
		if len(network.Devices) > 0 {
			device = network.Devices[onHost[host.Name]%len(network.Devices)]
		}
		onHost[host.Name]++
		port, err := p.activePort(host, device)
		if err != nil {
			return err
		}
		ranks[rank].RDMA = &results.RDMAChoice{Device: port.Device, Port: port.Port, LinkLayer: port.LinkLayer}
	}
	return nil
}

func (p provider) activePort(host results.Host, device string) (results.RDMAPort, error) {
	ports := slices.DeleteFunc(slices.Clone(host.RDMAPorts), func(port results.RDMAPort) bool {
		return port.Kind != p.adapter || device != "" && device != port.Device && device != port.Name()
	})
	active := slices.IndexFunc(ports, func(port results.RDMAPort) bool { return port.State == results.PortActive })
	switch {
	case active >= 0:
		return ports[active], nil
	case len(ports) > 0:
		return ports[0], fmt.Errorf("%s's %s port %s is %s, not active",
			host.Name, p.adapter, ports[0].Name(), ports[0].State)
	case device != "":
		return results.RDMAPort{}, fmt.Errorf("%s has no %s port %q; 'mpibench fabric' lists its ports",
			host.Name, p.adapter, device)
	}
	return results.RDMAPort{}, fmt.Errorf("%s has no %s adapter, which the %s provider needs",
		host.Name, p.adapter, p.name)
}

package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// usablePorts returns the ports that a rank may use, or says why there are none.
func usablePorts(host results.Host, device string, network results.Network) ([]results.RDMAPort, error) {
	var usable []results.RDMAPort
	var names, problems []string
	for _, port := range host.RDMAPorts {
		names = append(names, port.Name())
		if device != "" && !isNamed(port, device) {
			continue
		}
		if err := portProblem(host, port, network); err != nil {
			problems = append(problems, err.Error())
		} else {
			usable = append(usable, port)
		}
	}
	const mostProblems = 3
	switch {
	case len(usable) > 0:
		return usable, nil
	case len(problems) > mostProblems:
		problems = append(problems[:mostProblems], "'mpibench fabric' shows the other ports")
		fallthrough
	case len(problems) > 0:
		return nil, fmt.Errorf("%s has no usable RDMA port: %s", host.Name, strings.Join(problems, ". "))
	case device != "" && slices.Contains(network.ExcludedDevices, device):
		return nil, fmt.Errorf("--device %s is also excluded; drop one of the two flags", device)
	case len(names) > 0:
		return nil, fmt.Errorf("%s has no RDMA device %q; give --device one of %s", host.Name, device,
			strings.Join(names, ", "))
	case len(network.ExcludedDevices) > 0:
		return nil, fmt.Errorf("%s has no RDMA device that is not excluded", host.Name)
	}
	if host.Windows != nil {
		return nil, fmt.Errorf("%s runs Windows, where --path mpi measures RDMA through NetworkDirect", host.Name)
	}
	return nil, fmt.Errorf("%s has no RDMA device; if it has an adapter, load its driver and ib_uverbs", host.Name)
}

// portProblem says what keeps a port from carrying a reliable connection, and the fix.
func portProblem(host results.Host, port results.RDMAPort, network results.Network) error {
	var problem string
	switch {
	case isNamed(port, network.ExcludedDevices...):
		problem = "is excluded"
	case port.ManagesSwitch:
		problem = "manages an NVSwitch inside the host, and reaches no other host"
	case port.Kind == results.PortEFA || port.Kind == results.PortUSNIC:
		problem = "is " + port.Kind + ", which has no reliable-connection (RC) queue pairs; measure it with --path ofi or mpi"
	case isIWARP(port) && network.GIDIndex != nil:
		problem = "is iWARP, which is addressed by IP alone; leave out --gid-index"
	case network.RDMA.ConnectionManager && port.LinkLayer == infiniBand:
		problem = "is " + port.Kind + "; leave out --rdma-cm, which is for RoCE"
	case port.State == "init" || port.State == "armed":
		problem = "has a link but is not active (" + port.State + "); start a subnet manager, such as opensm"
	case port.State != results.PortActive && port.State != "":
		problem = "is " + port.State + "; check its cable and switch port"
		if port.LinkLayer == ethernet && port.Interface != "" {
			problem += ", and that " + port.Interface + " is up"
		}
	case port.LinkLayer == "":
		problem = "has a link layer that is neither InfiniBand nor Ethernet; measure it with --path mpi"
	case len(usableGIDs(host, port, network)) == 0:
		problem = gidProblem(port, network)
	default:
		return nil
	}
	return errors.New(port.Name() + " " + problem)
}

func gidProblem(port results.RDMAPort, network results.Network) string {
	if isIWARP(port) || network.RDMA.ConnectionManager && network.GIDIndex == nil {
		return "connects through rdma_cm, and has no IP address; give " + cmp.Or(port.Interface, "its interface") +
			" one, in this network namespace"
	}
	if network.RDMA.ConnectionManager {
		return fmt.Sprintf("has no IP address at GID %d, which rdma_cm needs; leave out --gid-index", *network.GIDIndex)
	}
	if len(port.GIDs) == 0 {
		return "has no usable GID; give its interface an IP address, in this network namespace"
	}
	indexes := make([]int, len(port.GIDs))
	for i, gid := range port.GIDs {
		indexes[i] = gid.Index
	}
	return fmt.Sprintf("has no GID at index %d, only at %s; indexes differ between hosts, so leave out --gid-index",
		*network.GIDIndex, strings.Trim(fmt.Sprint(indexes), "[]"))
}

func usableGIDs(host results.Host, port results.RDMAPort, network results.Network) []results.GID {
	if isIWARP(port) {
		return iwarpAddresses(host, port)
	}
	gids := port.GIDs
	if len(gids) == 0 && port.LinkLayer == infiniBand {
		gids = []results.GID{{Index: 0}} // every InfiniBand port has this one, readable or not
	}
	return slices.DeleteFunc(slices.Clone(gids), func(gid results.GID) bool {
		return network.GIDIndex != nil && gid.Index != *network.GIDIndex ||
			network.RDMA.ConnectionManager && !gidAddress(gid).Unmap().IsGlobalUnicast()
	})
}

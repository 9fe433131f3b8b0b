package rdma

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/results"
)

// Driver is the rdma path.
var Driver = &transport.Driver{
	Path: results.PathRDMA, Title: "RDMA", Default: true, Streams: true, OneSided: true, Atomics: true,
	NeedsCgo:  true,
	Available: Available, Choose: choose,
	AskedFor: func(network results.Network) bool {
		return len(network.Devices) > 0 || network.RDMA != results.RDMASettings{}
	},
	Open: func(setup transport.Setup) (transport.Transport, error) {
		if setup.Used.RDMA == nil {
			return nil, errors.New("no RDMA port was chosen for it")
		}
		return Open(setup.Config, setup.Used.RDMA, setup.Network)
	},
}

func choose(hosts []results.Host, network results.Network, ranks []results.Placement) error {
	devices, err := devicesByRank(hosts, network.Devices)
	if err != nil {
		return err
	}
	if network.RDMA.PKey != 0 {
		hosts, err = inPartition(hosts, uint16(network.RDMA.PKey))
		if err != nil {
			return err
		}
	}
	choices, err := fabric.ChooseRDMA(hosts, devices, network)
	for rank := range choices {
		ranks[rank].RDMA = &choices[rank]
	}
	return err
}

// inPartition returns the hosts with only the ports that are members of a partition, and only its P_Keys.
func inPartition(hosts []results.Host, partition uint16) ([]results.Host, error) {
	const fullMember = 0x8000
	other := func(key results.PKey) bool { return key.Key|fullMember != partition|fullMember }
	members := slices.Clone(hosts)
	for i, host := range hosts {
		members[i].RDMAPorts = nil
		for _, port := range host.RDMAPorts {
			port.PKeys = slices.DeleteFunc(slices.Clone(port.PKeys), other)
			if len(port.PKeys) > 0 {
				members[i].RDMAPorts = append(members[i].RDMAPorts, port)
			}
		}
		if members[i].RDMAPorts == nil {
			return nil, fmt.Errorf("%s has no InfiniBand port in partition %#04x; "+
				"leave out --pkey, or take one that `mpibench fabric` lists", host.Name, partition)
		}
	}
	return members, nil
}

// devicesByRank spreads --device: one for all, or one for each rank on a host.
func devicesByRank(hosts []results.Host, named []string) ([]string, error) {
	if len(named) <= 1 {
		return slices.Repeat(named, len(hosts)), nil
	}
	devices, onHost := make([]string, len(hosts)), map[string]int{}
	for rank, host := range hosts {
		devices[rank] = named[onHost[host.Name]%len(named)]
		onHost[host.Name]++
	}
	for _, host := range hosts {
		if count := onHost[host.Name]; count != len(named) {
			return nil, fmt.Errorf("--device names %d devices, and %s has %s; "+
				"name one for all, or one for each rank on a host",
				len(named), host.Name, units.Count(count, "rank"))
		}
	}
	return devices, nil
}

package carrier

import (
	"testing"

	"github.com/mpibench/mpibench/results"
)

func node(name string) results.Host {
	address := []string{"192.0.2.1/24"}
	return results.Host{
		Name: name,
		Interfaces: []results.Interface{
			{Name: "lo", Kind: "loopback"},
			{Name: "eno1", Master: "bond0", SpeedMbit: 1000},
			{Name: "bond0", Addresses: address, SpeedMbit: 2000},
			{Name: "ib0", Addresses: address, SpeedMbit: 100_000},
		},
		RDMAPorts: []results.RDMAPort{
			{Device: "mlx5_0", Port: 1, Kind: results.PortInfiniBand, State: results.PortActive, SpeedMbit: 100_000},
			{Device: "efa0", Port: 1, Kind: results.PortEFA},
			{Device: "rxe0", Port: 1, Kind: results.PortSoftware, SpeedMbit: 2500},
		},
	}
}

func over(network results.Path, device string, mbit int) results.Carrier {
	return results.Carrier{Network: network, Device: device, LineRateMbit: mbit}
}

func TestAgree(t *testing.T) {
	eth0, eth1, rdma, unknown := over("tcp", "eth0", 0), over("tcp", "eth1", 0), over("rdma", "mlx5_0:1", 0), results.Carrier{}
	if got := Agree(unknown, rdma, eth1, eth0, unknown, eth0, unknown); got != eth0 {
		t.Errorf("a majority gave %+v", got)
	}
	if got := Agree(eth0, rdma); got != unknown {
		t.Errorf("a tie gave %+v", got)
	}
}

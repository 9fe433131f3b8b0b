package fabric

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// iwarpHost has Soft-iWARP on eth1, whose VLAN has the same hardware address.
func iwarpHost(t *testing.T, others tree, addresses map[string]string) results.Host {
	t.Helper()
	host := readTree(t, writeTree(t, others,
		adapter("siw0", ethernet, 10, "node_type=4: RNIC", "1/gids/0=5254:0000:0101:0000:0000:0000:0000:0000"),
		tree{
			"net/lo/address": "00:00:00:00:00:00", "net/eth0/address": "52:54:00:00:00:01",
			"net/data/address": "52:54:00:00:01:01", "net/data/type": "1", "net/data/uevent": "DEVTYPE=vlan", "net/data/lower_eth1": "",
			"net/eth1/address": "52:54:00:00:01:01",
		}))
	for i, iface := range host.Interfaces {
		host.Interfaces[i].Addresses = strings.Fields(addresses[iface.Name])
	}
	return host
}

func TestAnIWARPPortIsAddressedByItsInterface(t *testing.T) {
	for want, addresses := range map[string]map[string]string{
		"10.1.0.1": {"eth0": "10.0.0.1/24", "eth1": "fe80::1/64 fd00::1/64 10.1.0.1/24"},
		"10.7.0.1": {"eth0": "10.0.0.1/24", "data": "10.7.0.1/24"},
		"fd00::1":  {"eth1": "fd00::1/64"},
		"":         nil, // a saved tree
	} {
		choices, err := ChooseRDMA([]results.Host{iwarpHost(t, nil, addresses)}, nil, results.Network{})
		if err != nil {
			t.Fatal(err)
		}
		if c := choices[0]; !c.IWARP || c.Address != want || c.GID != "" || !strings.HasPrefix(c.Reason, "software iWARP") {
			t.Errorf("want the address %q, and chose %+v", want, c)
		}
	}
}

func TestWhatKeepsAPortFromRDMACM(t *testing.T) {
	byFlag := results.Network{RDMA: results.RDMASettings{ConnectionManager: true}}
	iwarp := iwarpHost(t, nil, map[string]string{"eth1": "10.1.0.1/24"})
	for want, c := range map[string]struct {
		hosts   []results.Host
		network results.Network
	}{
		"siw0:1 connects through rdma_cm, and has no IP address; give eth1 one": {
			hosts: []results.Host{iwarpHost(t, nil, map[string]string{"eth0": "10.0.0.1/24", "eth1": "fe80::1/64"})},
		},
		"leave out --gid-index":              {[]results.Host{iwarp}, results.Network{GIDIndex: new(0)}},
		"is InfiniBand; leave out --rdma-cm": {hostsOf(t, []tree{ib("a", 200)}), byFlag},
		"has no IP address; give eth-a one":  {hostsOf(t, []tree{roce("a", 100, "1 v2 fe80::1")}), byFlag},
		"the first has iWARP over IPv4, the second RoCE v2 over IPv4": {
			hosts: append([]results.Host{iwarp}, hostsOf(t, []tree{roce("a", 100, "3 v2 10.1.0.2")})...),
		},
	} {
		_, err := ChooseRDMA(c.hosts, nil, c.network)
		wantError(t, err, want)
	}
}

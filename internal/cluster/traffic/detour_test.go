package traffic

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestFindDetour(t *testing.T) {
	face := func(name, address string) results.Interface {
		return results.Interface{Name: name, State: results.InterfaceUp, Addresses: []string{address}}
	}
	host := results.Host{Name: "n1", Interfaces: []results.Interface{
		{Name: "lo", Kind: "loopback", Addresses: []string{"127.0.0.1/8"}},
		face("eth0", "10.0.0.1/24"), face("eth1", "10.0.0.101/24"),
		face("bond0", "10.1.0.1/24"), face("bond0.7", "10.7.0.1/24"),
		{Name: "ens1", Master: "bond0"}, {Name: "ens2", Master: "bond0"},
	}}
	type bytes map[string]uint64
	for name, c := range map[string]struct {
		through      string
		tx, rx       bytes
		want, advice string
	}{
		"both ways":           {through: "eth1", tx: bytes{"eth1": 1040}, rx: bytes{"eth1": 1040}},
		"beside other load":   {through: "eth1", tx: bytes{"eth1": 1040, "eth0": 9000}, rx: bytes{"eth1": 1040, "lo": 9000}},
		"over a bond":         {through: "bond0", tx: bytes{"bond0": 1040, "ens1": 1040}, rx: bytes{"bond0": 1040, "ens2": 1040}},
		"over a VLAN":         {through: "bond0.7", tx: bytes{"bond0.7": 1040, "bond0": 1050}, rx: bytes{"bond0.7": 1040, "bond0": 1050}},
		"counters are silent": {through: "eth1", tx: bytes{"eth0": 60, "lo": 9000}},
		"routed elsewhere":    {"eth1", bytes{"eth0": 1040}, bytes{"eth1": 1040}, "n1 sent through eth0, not eth1", "arp_ignore"},
		"ARP flux":            {"eth1", bytes{"eth1": 1040}, bytes{"eth0": 1040}, "n1 received through eth0, not eth1", "arp_ignore"},
		"half of it": {
			"bond0", bytes{"bond0": 520, "ens1": 520, "eth0": 520}, bytes{"eth1": 1040},
			"n1 sent through eth0 and received through eth1, not bond0", "ip route get",
		},
	} {
		var changes []results.Counter
		for counter, rises := range map[string]bytes{"tx_bytes": c.tx, "rx_bytes": c.rx} {
			for device, rise := range rises {
				changes = append(changes, results.Counter{Host: "n1", Device: device, Name: counter, Value: rise},
					results.Counter{Host: "n2", Device: device, Name: counter, Value: 5000})
			}
		}
		d, found := FindDetour(host, Claim{c.through, 1000, 1000}, changes)
		if found != (c.want != "") || found && (d.String() != c.want || !strings.Contains(d.Advice, c.advice)) {
			t.Errorf("%s: got %t, %v. %s", name, found, d, d.Advice)
		}
	}
}

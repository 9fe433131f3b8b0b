package fabric

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestChooseRDMA(t *testing.T) {
	dualStack := roce("mlx5_0", 100, "0 v1 fe80::1", "1 v2 fe80::1", "2 v1 10.0.0.1", "3 v2 10.0.0.1", "4 v1 fd00::1", "5 v2 fd00::1")
	tenant := []string{"1/pkeys/0=0x7fff", "1/pkeys/1=0x800b"}
	for name, c := range map[string]struct {
		first, second []tree
		devices       []string
		network       results.Network
		// want has DEVICE:PORT/GID/PKEY for each rank, and reason is part of the first one's.
		want, reason string
	}{
		"names differ, and the Ethernet adapter is an RDMA device too": {
			first:  []tree{roce("mlx5_0", 200, "3 v2 10.0.0.1"), ib("mlx5_1", 100)},
			second: []tree{ib("mlx5_0", 100), roce("mlx5_1", 200, "3 v2 10.0.0.2")},
			want:   "mlx5_1:1/0/0 mlx5_0:1/0/0", reason: "InfiniBand at 100 Gbit/s, the best of 2",
		},
		"the fastest active port": {
			first:  []tree{ib("a0", 100), ib("a1", 400, "1/state=1: DOWN"), ib("a2", 200), ib("a10", 200)},
			second: []tree{ib("a0", 200)},
			want:   "a2:1/0/0 a0:1/0/0",
		},
		"GID 0 is link-local, and tables are sparse and differ": {
			first: []tree{dualStack}, second: []tree{roce("mlx5_0", 100, "0 v1 fe80::2", "1 v2 fe80::2", "200 v2 10.0.0.2", "17 v1 10.0.0.2")},
			want: "mlx5_0:1/3/0 mlx5_0:1/200/0", reason: "GID 3 is RoCE v2 over IPv4",
		},
		"one family at both ends": {
			first: []tree{dualStack}, second: []tree{roce("mlx5_0", 100, "1 v2 fe80::2", "2 v2 fd00::2")},
			want: "mlx5_0:1/5/0 mlx5_0:1/2/0",
		},
		"one RoCE version at both ends": {
			first: []tree{dualStack}, second: []tree{roce("mlx4_0", 40, "0 v1 fe80::2", "1 v1 10.0.0.2")},
			want: "mlx5_0:1/2/0 mlx4_0:1/1/0",
		},
		"a configured port before a faster one with no address": {
			first: []tree{dualStack, roce("fast", 400, "0 v2 fe80::9")}, second: []tree{dualStack, roce("fast", 400, "0 v2 fe80::8")},
			want: "mlx5_0:1/3/0 mlx5_0:1/3/0",
		},
		"link-local as a last resort": {
			first: []tree{dualStack}, second: []tree{roce("mlx5_0", 100, "0 v1 fe80::2", "1 v2 fe80::2")},
			want: "mlx5_0:1/1/0 mlx5_0:1/1/0", reason: "link-local",
		},
		"RoCE where one host lacks InfiniBand": {
			first: []tree{dualStack, ib("ib", 200)}, second: []tree{dualStack},
			want: "mlx5_0:1/3/0 mlx5_0:1/3/0",
		},
		"the tenant's P_Key is not at index 0": {
			first: []tree{ib("a", 200, tenant...)}, second: []tree{ib("a", 200, "1/pkeys/0=0x7fff", "1/pkeys/1=0x8003", "1/pkeys/5=0x800b")},
			want: "a:1/0/1 a:1/0/5", reason: "P_Key 0x800b has full membership",
		},
		"one limited member can talk to a full one": {
			first: []tree{ib("a", 200)}, second: []tree{ib("a", 200, "1/pkeys/0=0x7fff")},
			want: "a:1/0/0 a:1/0/0",
		},
		"two fabrics, cabled to different devices": {
			first:  []tree{ib("a", 200, "1/sm_lid=0x1"), ib("b", 200, "1/sm_lid=0x9")},
			second: []tree{ib("a", 200, "1/sm_lid=0x9"), ib("b", 200, "1/sm_lid=0x1")},
			want:   "a:1/0/0 b:1/0/0",
		},
		"hardware before software": {
			first: []tree{roce("rxe0", 400, "1 v2 10.0.0.9"), dualStack}, second: []tree{roce("rxe0", 400, "1 v2 10.0.0.8"), dualStack},
			want: "mlx5_0:1/3/0 mlx5_0:1/3/0",
		},
		"Omni-Path has RC, with a caution": {
			first: []tree{ib("hfi1_0", 100)}, second: []tree{ib("hfi1_0", 100)},
			want: "hfi1_0:1/0/0 hfi1_0:1/0/0", reason: "--path ofi",
		},
		"--device": {
			first: []tree{dualStack, ib("ib", 200)}, second: []tree{dualStack, ib("ib", 200)}, devices: []string{"mlx5_0:1", ""},
			want: "mlx5_0:1/3/0 mlx5_0:1/3/0", reason: "named by --device",
		},
		"--gid-index": {
			first: []tree{dualStack}, second: []tree{dualStack}, network: results.Network{GIDIndex: new(0)},
			want: "mlx5_0:1/0/0 mlx5_0:1/0/0",
		},
		"--interface": {
			first: []tree{dualStack}, second: []tree{dualStack}, network: results.Network{Interface: "fd00::/64"},
			want: "mlx5_0:1/5/0 mlx5_0:1/5/0",
		},
		"an excluded device": {
			first: []tree{ib("a", 400), ib("b", 100)}, second: []tree{ib("b", 100)}, network: results.Network{ExcludedDevices: []string{"a"}},
			want: "b:1/0/0 b:1/0/0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			choices, err := ChooseRDMA(hostsOf(t, c.first, c.second), c.devices, c.network)
			if err != nil {
				t.Fatal(err)
			}
			if got := brief(choices); got != c.want || !strings.Contains(choices[0].Reason, c.reason) {
				t.Errorf("got %s (%s), want %s (%s)", got, choices[0].Reason, c.want, c.reason)
			}
		})
	}
}

func brief(choices []results.RDMAChoice) string {
	var words []string
	for _, c := range choices {
		words = append(words, fmt.Sprintf("%s:%d/%d/%d", c.Device, c.Port, c.GIDIndex, c.PKeyIndex))
	}
	return strings.Join(words, " ")
}

func TestRoCERailsStayInOneSubnet(t *testing.T) {
	hosts := hostsOf(t,
		[]tree{roce("a", 400, "3 v2 10.1.0.1"), roce("b", 400, "3 v2 10.2.0.1")},
		[]tree{roce("a", 400, "3 v2 10.2.0.2"), roce("b", 400, "3 v2 10.1.0.2")})
	hosts[0].Interfaces = machine("", "eth-a 400000 10.1.0.1/24", "eth-b 400000 10.2.0.1/24").Interfaces
	hosts[1].Interfaces = machine("", "eth-a 400000 10.2.0.2/24", "eth-b 400000 10.1.0.2/24").Interfaces
	if choices, err := ChooseRDMA(hosts, nil, results.Network{}); err != nil || brief(choices) != "a:1/3/0 b:1/3/0" {
		t.Errorf("got %s, %v", brief(choices), err)
	}
}

func TestChooseRDMAGivesTheFix(t *testing.T) {
	limited := ib("a", 200, "1/pkeys/0=0x7fff")
	for want, c := range map[string]struct {
		first, second tree
		device        string
		gidIndex      *int
	}{
		"n2 has no RDMA device; if it has an adapter":                 {first: ib("a", 200)},
		`n1 has no RDMA device "a:2"; give --device one of a:1`:       {first: ib("a", 200), device: "a:2"},
		"a:1 is down; check its cable":                                {first: ib("a", 200, "1/state=1: DOWN")},
		"(init); start a subnet manager":                              {first: ib("a", 200, "1/state=2: INIT")},
		"a:1 has no usable GID; give its interface an IP address":     {first: roce("a", 100)},
		"no GID at index 7, only at 1 3":                              {first: roce("a", 100, "1 v2 fe80::1", "3 v2 10.0.0.1"), gidIndex: new(7)},
		"is EFA, which has no reliable-connection (RC) queue pairs":   {first: adapter("efa_0", "Unknown", 100)},
		"only limited members":                                        {first: limited, second: limited},
		"the first has RoCE v2 over IPv4, the second RoCE v2 over IP": {first: roce("a", 100, "3 v2 10.0.0.1"), second: roce("a", 100, "3 v2 fd00::2")},
		"n1 and n2 share no RDMA network":                             {first: ib("a", 200), second: ib("a", 200, "1/pkeys/0=0x8002")},
		"the second InfiniBand subnet fec0:0:0:1::/64":                {first: ib("a", 200), second: ib("a", 200, "1/gids/0=fec0:0:0:1::5")},
	} {
		_, err := ChooseRDMA(hostsOf(t, []tree{c.first}, []tree{c.second}), []string{c.device, c.device}, results.Network{GIDIndex: c.gidIndex})
		wantError(t, err, want)
	}
}

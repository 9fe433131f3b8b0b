package e2e

import (
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestClusterWithTwoInterfacesInOneSubnet(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	// The routes prefer eth0. Every veth reports the same speed, so eth1 is chosen only by name or by address.
	lab.On(t, lab.Login, `for k in 1 2; do
			ip link add q$k master br0 up type veth peer name eth1 netns n$k
			ip -n n$k addr add 198.18.0.10$k/24 dev eth1; ip -n n$k link set eth1 up
			on n$k sysctl -q net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.arp_announce=2 net.ipv4.conf.all.rp_filter=2
		done
		until ! ip -oneline link show master br0 | grep -qv 'state UP'; do sleep 0.05; done`)
	const size, iterations = 64 << 10, 20
	const run = "mpibench run --hosts n1,n2 --probe latency --sizes 64KiB --iterations 20 --repeats 1 --budget 100ms " +
		"--wait block --timeout 1m --out out"
	wantLabel := func(result *results.Result, want string) {
		t.Helper()
		warned := slices.ContainsFunc(result.Warnings, func(f results.Finding) bool { return f.Code == "wrong-interface" })
		if got := result.Points[0].Carrier.Device; got != want || result.Launches[0].Ranks[0].Interface != want || warned != (want == "") {
			t.Errorf("the point is labelled %q, want %q; the warnings are %v", got, want, result.Warnings)
		}
	}

	t.Log("a named interface carries the traffic, for ranks that share a host too")
	for _, flags := range []string{"", " --ranks-per-host 2 --probe latency,alltoall --path tcp,auto"} {
		before := clusterSent(t, "eth1", "n1", "n2")
		wantLabel(clusterRun(t, run+" --interface eth1"+flags), "eth1")
		if sent := clusterSent(t, "eth1", "n1", "n2") - before; sent < 2*size*iterations {
			t.Errorf("eth1 sent only %d bytes", sent)
		}
	}

	t.Log("where the routes decide, and take another interface, the figures lose their label")
	wantLabel(clusterRun(t, run+" --interface 198.18.0.96/27", "n1 sent through eth0, not eth1", "arp_ignore"), "")

	t.Log("check measures the port that it names")
	lab.On(t, "n1", "tc qdisc add dev eth1 root tbf rate 10mbit burst 16k latency 20ms")
	dir := t.TempDir()
	clusterShell(t, dir, "mpibench check --hosts n1,n2 --interface eth1 --budget 4s --timeout 1m --out out")
	pairs := slices.DeleteFunc(saved(t, dir, "out").Pairs, func(p results.Pair) bool { return p.From != "n1" || p.BandwidthMBPerS == 0 })
	if len(pairs) == 0 || 8*pairs[0].BandwidthMBPerS > 11 || pairs[0].Datagrams == nil {
		t.Errorf("a port of 10 Mbit/s gave %+v", pairs)
	}

	t.Log("traffic that arrives through the other interface is refused, with the cause")
	lab.On(t, "n1", "ip neigh replace 198.18.0.102 dev eth1 lladdr "+lab.On(t, "n2", "cat /sys/class/net/eth0/address"))
	clusterShell(t, t.TempDir(), run+" --interface eth1").want(t, 2, "n1 cannot reach n2", "are in one subnet", "arp_ignore")
}

package carrier

import (
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func streamed(path results.Path, hosts int, carrier results.Carrier, mbPerS float64) results.Point {
	return results.Point{
		Series: results.Series{Probe: "bandwidth", Path: path, Ranks: 2, Hosts: hosts, Unit: results.MBPerSecond},
		Size:   1 << 20, Origin: results.Origin{Tool: "mpibench"}, Carrier: carrier, Samples: []results.Sample{{Reported: mbPerS}},
	}
}

func resultOf(host func(string) results.Host, points ...results.Point) *results.Result {
	second := map[int]string{1: "n1", 2: "n2"}[points[0].Hosts]
	return &results.Result{
		Hosts:    []results.Host{host("n1"), host("n2"), {Name: "idle"}},
		Launches: []results.Launch{{Ranks: []results.Placement{{Rank: 0, Host: "n1"}, {Rank: 1, Host: second}}}},
		Points:   points,
	}
}

func TestFindings(t *testing.T) {
	plain := func(name string) results.Host { return results.Host{Name: name} }
	azure := func(name string) results.Host {
		return results.Host{
			Name:       name,
			Interfaces: []results.Interface{{Name: "eth0", Driver: "hv_netvsc"}, {Name: "enP1s1", Master: "eth0"}},
			RDMAPorts:  []results.RDMAPort{{Kind: results.PortRoCE, State: results.PortActive, Interface: "enP1s1"}},
		}
	}
	eth0, port := over("tcp", "eth0", 1000), over("rdma", "mlx5_0:1", 100_000)
	verbs := streamed("rdma", 2, port, 10_000)
	otherPair := verbs
	otherPair.Participants = []int{0, 2}
	for _, c := range []struct {
		result     *results.Result
		code, text string
	}{
		{resultOf(node, streamed("mpi", 2, eth0, 3100), verbs),
			"warn mpi-tcp-fallback", "MPI reaches 31% of this link's RDMA bandwidth; its traffic went over eth0 as TCP."},
		{resultOf(node, streamed("mpi", 2, eth0, 110)), "warn mpi-tcp-fallback", "Between hosts, MPI's traffic went over eth0 as TCP."},
		{resultOf(node, streamed("mpi", 2, port, 9700), verbs, streamed("tcp", 2, eth0, 4850)),
			"info mpi-network", "97% of this link's RDMA bandwidth and 200% of its TCP bandwidth; its traffic went over mlx5_0:1 as RDMA."},
		{resultOf(node, streamed("mpi", 2, port, 100), otherPair), "info mpi-network", "Between hosts, MPI's traffic went"},
		{resultOf(node, streamed("mpi", 2, results.Carrier{}, 2000), verbs), "warn mpi-slow", "could not tell which network"},
		{resultOf(plain, streamed("mpi", 2, eth0, 110)), "info mpi-network", "--path mpi,tcp"},
		{resultOf(azure, streamed("mpi", 2, eth0, 110)), "info mpi-network", "--path mpi,tcp"},
		{resultOf(plain, streamed("mpi", 2, eth0, 110), streamed("tcp", 2, over("tcp", "eth1", 25_000), 2200)),
			"warn mpi-slow-interface", "eth0 runs at 1 Gbit/s, but these hosts also share eth1 at 25 Gbit/s"},
		{resultOf(node, streamed("mpi", 1, over("tcp", "lo", 0), 2400)), "warn mpi-no-shared-memory", "over lo as TCP"},
		{resultOf(node, streamed("mpi", 1, over("shm", "", 0), 9000), streamed("shm", 1, over("shm", "", 0), 27_000)),
			"info mpi-network", "33% of the host's shared-memory bandwidth; its traffic went through shared memory."},
	} {
		found := Findings(c.result)
		if len(found) != 1 {
			t.Fatalf("got %+v, want only %s", found, c.code)
		}
		f, hosts := found[0], []string{"n1", "n2"}[:c.result.Points[0].Hosts]
		if string(f.Severity)+" "+f.Code != c.code || !strings.Contains(f.Message+f.Advice, c.text) || !slices.Equal(f.Hosts, hosts) {
			t.Errorf("got %+v, want %s on %v with %q", f, c.code, hosts, c.text)
		}
	}
}

func TestNoFindingsWithoutMPIMeasuredHere(t *testing.T) {
	imported, skipped := streamed("mpi", 2, results.Carrier{}, 100), streamed("mpi", 2, results.Carrier{}, 0)
	imported.Origin.Tool, skipped.Samples = "osu", nil
	if found := Findings(resultOf(node, imported, skipped, streamed("tcp", 2, results.Carrier{}, 100))); found != nil {
		t.Errorf("got %+v", found)
	}
}

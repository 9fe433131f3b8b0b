package traffic

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// node has a bond, IPoIB, and three kinds of RDMA port.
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

// rises reads "DEVICE NAME VALUE, ..." as changes on n1.
func rises(text string) (changes []results.Counter) {
	for entry := range strings.SplitSeq(text, ",") {
		f := strings.Fields(entry)
		value, _ := strconv.ParseFloat(f[2], 64)
		changes = append(changes, results.Counter{Host: "n1", Device: f[0], Name: f[1], Value: uint64(value)})
	}
	return changes
}

func over(network results.Path, device string, mbit int) results.Carrier {
	return results.Carrier{Network: network, Device: device, LineRateMbit: mbit}
}

func TestTell(t *testing.T) {
	// With 1,000 iterations, the stream sends 64 MB and the ping-pong 2,000 messages.
	stream, pingPong := &results.Point{Size: 1000, Window: 64, Messages: 64}, &results.Point{Size: 8, Messages: 2}
	shm, unknown := results.Carrier{Network: results.PathShm}, results.Carrier{}
	softRoCE := results.Carrier{Network: results.PathRDMA, Device: "rxe0:1", Software: true}
	for _, c := range []struct {
		name    string
		point   *results.Point
		hosts   int
		changes string
		want    results.Carrier
	}{
		{"shared memory beside a login", stream, 1, "lo tx_bytes 3e3, bond0 tx_bytes 9e4, tcp segments_out 90", shm},
		{"loopback", stream, 1, "lo tx_bytes 7e7, tcp segments_out 3e3", over("tcp", "lo", 0)},
		{"loopback that is not TCP", stream, 1, "lo tx_bytes 7e7", unknown},
		{"one host that is busy with a download", pingPong, 1, "bond0 tx_bytes 1e7, tcp segments_out 1e4", unknown},
		{"a bond, not its member", stream, 2, "eno1 tx_bytes 7.1e7, bond0 tx_bytes 7e7, tcp segments_out 5e4", over("tcp", "bond0", 2000)},
		{"striped TCP", stream, 2, "ib0 tx_bytes 4e7, bond0 tx_bytes 3e7, tcp segments_out 5e4", over("tcp", "ib0", 0)},
		{"IPoIB is TCP", stream, 2, "ib0 tx_bytes 7e7, mlx5_0:1 port_xmit_bytes 7.2e7, tcp segments_out 4e4", over("tcp", "ib0", 100_000)},
		{"InfiniBand", stream, 2, "mlx5_0:1 port_xmit_bytes 7e7, bond0 tx_bytes 2e3, tcp segments_out 9", over("rdma", "mlx5_0:1", 100_000)},
		{"EFA", stream, 2, "efa0:1 tx_bytes 7e7", over("rdma", "efa0:1", 0)},
		{"Soft-RoCE, whose packets an interface counts too", stream, 2, "rxe0:1 sent_pkts 7e4, bond0 tx_bytes 7e7, tcp segments_out 9", softRoCE},
		{"a few stray Soft-RoCE packets", pingPong, 2, "rxe0:1 sent_pkts 20", unknown},
		{"a few large segments are no ping-pong", pingPong, 2, "bond0 tx_bytes 1e5, tcp segments_out 80", unknown},
		{"both were busy", stream, 2, "bond0 tx_bytes 7e7, tcp segments_out 5e4, mlx5_0:1 port_xmit_bytes 9e8", unknown},
		{"a fabric without counters", stream, 2, "bond0 tx_bytes 2e3, lo tx_bytes 7e7, tcp segments_out 3e3", unknown},
	} {
		hosts := []results.Host{node("n1"), node("n2")}[:c.hosts]
		if got := Tell(c.point, results.Sample{Iterations: 1000}, hosts, rises(c.changes)); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
	if got := Tell(pingPong, results.Sample{Iterations: 5}, []results.Host{node("n1")}, nil); got != unknown {
		t.Errorf("ten small messages gave %+v", got)
	}
}

func TestTCPIsNeverTakenForAnotherNetwork(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 2000 {
		point := &results.Point{Size: 1 << random.IntN(23), Messages: 2}
		sample := results.Sample{Iterations: 1 + random.Int64N(1<<random.IntN(16))}
		messages := 2 * uint64(sample.Iterations) * (1 + random.Uint64N(3)) // with warm-up
		segments := messages * uint64(1+point.Size/1448)
		bytes := messages*uint64(point.Size) + 66*segments
		hosts, device := []results.Host{node("n1"), node("n2")}, "ib0"
		changes := []results.Counter{{Host: "n1", Device: "mlx5_0:1", Name: "port_xmit_bytes", Value: bytes + 70*segments}}
		if random.IntN(2) == 0 {
			hosts, device, changes = hosts[:1], "lo", nil
		}
		changes = append(changes, results.Counter{Host: "n1", Device: device, Name: "tx_bytes", Value: bytes},
			results.Counter{Host: "n1", Device: "tcp", Name: "segments_out", Value: segments})
		if got := Tell(point, sample, hosts, changes); got.Device != device && (got.Network != "" || sample.Iterations >= leastMessages) {
			t.Fatalf("%d x %d B over %s gave %+v", sample.Iterations, point.Size, device, got)
		}
	}
}

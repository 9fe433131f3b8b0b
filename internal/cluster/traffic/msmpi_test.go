package traffic

import (
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestMSMPIsChannelIsNamedOnlyWithEvidence(t *testing.T) {
	const messages, size = 10_000, 1000
	provider, none := []string{"NDv2 Provider for Mellanox WinOF-2"}, []string{}
	for name, c := range map[string]struct {
		hosts, ranks    int
		providers       []string
		setting         string
		bytes, segments uint64
		want            results.Path
	}{
		"one host":                           {1, 2, provider, "", 0, 5, results.PathShm},
		"one host without shared memory":     {1, 2, none, "MSMPI_DISABLE_SHM", 0, messages, results.PathTCP},
		"one host with two channels left":    {1, 2, provider, "MSMPI_DISABLE_SHM", 0, 5, ""},
		"sockets":                            {2, 2, provider, "", messages * size, messages, results.PathTCP},
		"quiet sockets":                      {2, 2, provider, "", 500, 5, results.PathRDMA},
		"an adapter that counts its RDMA":    {2, 2, provider, "", messages * size, 5, results.PathRDMA},
		"sockets disabled":                   {2, 8, provider, "MPICH_DISABLE_SOCK", 0, 0, results.PathRDMA},
		"quiet, but NetworkDirect disabled":  {2, 2, provider, "MSMPI_DISABLE_ND", 500, 5, ""},
		"quiet, but no provider":             {2, 2, none, "", 500, 5, ""},
		"quiet, but ranks share hosts":       {2, 8, provider, "", 500, 5, ""},
		"quiet, but compressed":              {2, 2, provider, "MSMPI_SOCK_COMPRESSION_THRESHOLD", 500, 5, ""},
		"a count of segments that wrapped":   {2, 2, provider, "", 500, 0, ""},
		"too many segments to rule them out": {2, 2, provider, "", 500, messages / 10, ""},
	} {
		var hosts []results.Host
		var changes []results.Counter
		for _, host := range []string{"w1", "w2"}[:c.hosts] {
			hosts = append(hosts, results.Host{
				Name: host, Windows: &results.Windows{NetworkDirect: c.providers},
				Interfaces: []results.Interface{{Name: "Ethernet", Addresses: []string{"10.0.0.1/24"}}},
			})
			changes = append(changes, results.Counter{Host: host, Device: "Ethernet", Name: "tx_bytes", Value: c.bytes})
			if c.segments > 0 {
				changes = append(changes,
					results.Counter{Host: host, Device: "tcp", Name: "segments_out", Value: c.segments})
			}
		}
		point := &results.Point{Series: results.Series{Ranks: c.ranks}, Size: size, Messages: 1}
		got := TellMSMPI(point, results.Sample{Iterations: messages}, hosts, changes, map[string]string{c.setting: "1"})
		if got.Network != c.want {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

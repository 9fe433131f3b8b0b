package fabric

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/results"
)

func values(counters []results.Counter) map[string]uint64 {
	all := map[string]uint64{}
	for _, c := range counters {
		all[c.Device+" "+c.Name] += c.Value
	}
	return all
}

func TestPortCounters(t *testing.T) {
	sys := dir(writeTree(t, ib("mlx4_0", 40,
		"1/counters/port_xmit_data=4294967295", "1/counters_ext/port_xmit_data_64=5000000000", "1/counters/port_rcv_data=10",
		"1/counters/symbol_error=N/A (no PMA)", "1/counters/link_downed=2", "1/hw_counters/link_downed=2",
		"1/hw_counters/lifespan=12", "1/hw_counters/packet_seq_err=0"), ib("restricted", 400, "1/counters/link_downed=1"))).sub("sys")
	var got []results.Counter
	for at := range rdmaPorts(sys, []string{"restricted"}) {
		got = append(got, portCounters(at)...)
	}
	want := map[string]uint64{
		"mlx4_0:1 port_xmit_bytes": 20000000000, "mlx4_0:1 port_rcv_bytes": 40, "mlx4_0:1 link_downed": 2, "mlx4_0:1 packet_seq_err": 0,
	}
	if diff := cmp.Diff(want, values(got)); diff != "" {
		t.Error(diff)
	}
}

func TestInterfaceAndTCPCounters(t *testing.T) {
	got := append(interfaceCounters(`Inter-|   Receive                                                |  Transmit
 iface |bytes    packets errs drop fifo frame compressed multicast|bytes    packets errs drop fifo colls carrier compressed
  eth0:18446744073709551615 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16
`), tcpCounters("Ip: Forwarding\nIp: 1\nTcp: MaxConn InSegs OutSegs RetransSegs\nTcp: -1 5 600 7\n")...)
	want := map[string]uint64{
		"eth0 rx_bytes": 1<<64 - 1, "eth0 rx_packets": 2, "eth0 rx_errors": 3, "eth0 rx_dropped": 4,
		"eth0 tx_bytes": 9, "eth0 tx_packets": 10, "eth0 tx_errors": 11, "eth0 tx_dropped": 12,
		"tcp segments_out": 600, "tcp retransmits": 7,
	}
	if diff := cmp.Diff(want, values(got)); diff != "" {
		t.Error(diff)
	}
}

func TestChangesAreOnlyRisesThatWereSeen(t *testing.T) {
	counter := func(name string, value uint64) results.Counter {
		return results.Counter{Device: "eth0", Name: name, Value: value}
	}
	got := Changes(
		[]results.Counter{counter("rose", 0), counter("still", 5), counter("reset", 9), counter("gone", 1)},
		[]results.Counter{counter("new", 1e9), counter("reset", 2), counter("still", 5), counter("rose", 3)})
	if diff := cmp.Diff([]results.Counter{counter("rose", 3)}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCountersMean(t *testing.T) {
	for name, want := range map[string][2]bool{
		"symbol_error": {true, false}, "retransmits": {true, false}, "rcvd_seq_err": {true, false},
		"port_xmit_wait": {false, true}, "np_cnp_sent": {false, true}, "tx_bytes": {}, "sent_pkts": {},
	} {
		if c := (results.Counter{Name: name}); [2]bool{c.Trouble(), c.Congestion()} != want {
			t.Errorf("%s: trouble %v, congestion %v", name, c.Trouble(), c.Congestion())
		}
	}
}

func BenchmarkCounters(b *testing.B) {
	for b.Loop() {
		Counters(nil)
	}
}

func BenchmarkInventory(b *testing.B) {
	for b.Loop() {
		Inventory(nil)
	}
}

package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// rdmaMatrix returns four hosts with that port, between which every stream carries mbit.
func rdmaMatrix(port results.RDMAPort, mbit float64) *results.Result {
	r := matrix(4)
	r.Scan = &results.Scan{Path: results.PathRDMA}
	port.Device, port.Port, port.State = "hca0", 1, results.PortActive
	for i := range 4 {
		name := fmt.Sprint("n", i+1)
		r.Hosts = append(r.Hosts, results.Host{
			Name: name, RDMAPorts: []results.RDMAPort{port},
			Interfaces: []results.Interface{{Name: "gigabit0", SpeedMbit: 1000}},
		})
		r.Scan.Ports = append(r.Scan.Ports, results.Port{Host: name, Device: port.Name(), LineRateMbit: port.SpeedMbit})
	}
	for i := range r.Pairs {
		r.Pairs[i].Path, r.Pairs[i].BandwidthMBPerS = results.PathRDMA, mbit/8
	}
	return r
}

func wantFindings(t *testing.T, name string, r *results.Result, want, text string) {
	t.Helper()
	findings := health.Judge(r).Findings
	if got := summary(findings); got != want || !strings.Contains(fmt.Sprint(findings), text) {
		t.Errorf("%s: got %q, want %q with %q, in %v", name, got, want, text, findings)
	}
}

func TestPortsAreJudgedByTheirCeilings(t *testing.T) {
	const all = " below-expected [n1 n2 n3 n4]"
	qdr := results.RDMAPort{SpeedMbit: 40000, Lanes: "4X QDR"}
	gigabit := results.RDMAPort{SpeedMbit: 2500, LinkLayer: "Ethernet", Interface: "gigabit0"}
	narrow := results.RDMAPort{SpeedMbit: 200000, PCI: results.PCI{SpeedGT: 32, Lanes: 4}}
	wantFindings(t, "QDR", rdmaMatrix(qdr, 31000), "", "")
	wantFindings(t, "slow QDR", rdmaMatrix(qdr, 20000), "warn"+all, "of the 32 Gbit/s")
	wantFindings(t, "FDR10", rdmaMatrix(results.RDMAPort{SpeedMbit: 40000, Lanes: "4X FDR10"}, 31000), "warn"+all, "")
	wantFindings(t, "1 GbE", rdmaMatrix(gigabit, 920), "", "")
	wantFindings(t, "narrow PCIe", rdmaMatrix(narrow, 100000), "", "")
	wantFindings(t, "slow on narrow PCIe", rdmaMatrix(narrow, 30000), "fail"+all, "")
}

func TestANarrowPCIeLinkIsAFaultOnlyIfTheAdapterCouldDoBetter(t *testing.T) {
	withBestLanes := func(lanes int) *results.Result {
		r := rdmaMatrix(results.RDMAPort{SpeedMbit: 200000, PCI: results.PCI{SpeedGT: 16, Lanes: 16}}, 195000)
		r.Hosts[2].RDMAPorts[0].PCI = results.PCI{SpeedGT: 16, Lanes: 8, MaxSpeedGT: 16, MaxLanes: lanes}
		for i, p := range r.Pairs {
			if p.From == "n3" || p.To == "n3" {
				r.Pairs[i].BandwidthMBPerS = 110000 / 8
			}
		}
		return r
	}
	wantFindings(t, "built so", withBestLanes(8), "", "")
	wantFindings(t, "degraded", withBestLanes(16), "fail slow-sender [n3]; fail slow-receiver [n3]",
		"trained at 16 GT/s x8, of 16 GT/s x16, which carries at most 126 Gbit/s")
}

func TestLossIsAShareOfThePacketsSent(t *testing.T) {
	const lossy = "fail packet-loss [n2]"
	for name, c := range map[string]struct {
		device     string
		rises      map[string]uint64
		want, text string
	}{
		"one packet":       {"hca0:1", map[string]uint64{"out_of_sequence": 1}, "", ""},
		"another port":     {"hca1:1", map[string]uint64{"out_of_sequence": 50000}, "", ""},
		"few of many":      {"hca0:1", map[string]uint64{"out_of_sequence": 100, "port_xmit_packets": 1e6}, "", ""},
		"congestion alone": {"hca0:1", map[string]uint64{"rx_cnp_pkts": 50000}, "", ""},
		"bnxt_re":          {"hca0:1", map[string]uint64{"to_retransmits": 50000, "tx_pkts": 1e6}, lossy, "counted 5"},
		"irdma":            {"hca0:1", map[string]uint64{"ip4InDiscards": 500}, lossy, "PFC and ECN"},
		"a cable":          {"hca0:1", map[string]uint64{"packet_seq_err": 500, "port_rcv_errors": 9}, lossy, "Reseat"},
	} {
		r := rdmaMatrix(results.RDMAPort{Kind: results.PortRoCE, SpeedMbit: 10000}, 9700)
		for i, p := range r.Pairs {
			for counter, rise := range c.rises {
				if p.From == "n2" || p.To == "n2" {
					r.Pairs[i].Counters = append(r.Pairs[i].Counters,
						results.Counter{Host: "n2", Device: c.device, Name: counter, Value: rise})
				}
			}
		}
		wantFindings(t, name, r, c.want, c.text)
	}
}

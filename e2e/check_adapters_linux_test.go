//go:build cgo

package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
)

// The stand-in copies with the CPU, so its wire is slowed until three hosts can share two busy cores.
// The port's rate is then made to match.
const slowWire, slowRate = "gbit=0.2", "0.2 Gb/sec (4X EDR)"

// raising is a script that raises a counter of n2's whenever one of its ranks ends.
func raising(counter string, by int) string {
	return fmt.Sprintf(`[[ $HOSTNAME != n2 ]] || echo $(($(<hw_counters/%s) + %d)) >hw_counters/%[1]s`, counter, by)
}

func TestCheckOnEachAdapter(t *testing.T) {
	lossCounters := map[string]string{
		"mlx4_core": "sq_num_oos", "mlx5_core": "out_of_sequence", "bnxt_en": "to_retransmits",
		"ice": "ip4InDiscards", "hns3": "rx_err_pkt",
	}
	for _, name := range slices.Sorted(maps.Keys(lab.Adapters)) {
		if name == "roce-dropped" { // it carries nothing to judge
			continue
		}
		t.Run(name, func(t *testing.T) {
			if os.Getenv("LAB_DIR") == "" {
				t.Parallel()
			}
			if !lab.InCluster(t, lab.Cluster{Hosts: 3}) {
				return
			}
			adapter := lab.Adapters[name].With(slowWire + " hop_ns=200000")
			adapter.Rate = slowRate
			counter := lossCounters[adapter.Driver]
			if counter != "" {
				adapter.Counters = []string{counter}
				adapter.OnClose = fmt.Sprintf("if [[ -e /var/tmp/lossy ]]; then\n%s\nelse\n%s\nfi",
					raising(counter, 50000), raising(counter, 1))
			}
			hosts := []string{"n1", "n2", "n3"}
			folder := lab.GiveAdapters(t, adapter, hosts...)
			for _, host := range hosts { // an interface of no known speed leaves RoCE the port's own rate
				lab.On(t, host, "cd "+lab.AdapterPort+"; [ ! -e gid_attrs/ndevs/0 ] || echo lo >gid_attrs/ndevs/0")
			}
			check := func(hosts string, exit int) checkVerdict {
				run := checkStart(t, t.TempDir(), "--hosts", hosts, "--path", "rdma")
				return checkJSON(t, run.wait().want(t, exit))
			}
			check("n1,n2", 0).want(t)

			if counter == "" {
				folder.SetOn(t, "n2", "gbit=0.05")
				check("n[1-3]", 1).want(t, checkFault(health.SlowSender, "n2"))
				return
			}
			lab.On(t, "n2", "touch /var/tmp/lossy")
			v := check("n[1-3]", 1)
			v.want(t, checkFault(health.PacketLoss, "n2"))
			if said := fmt.Sprint(v.Findings); strings.Contains(said, "PFC") != adapter.Ethernet {
				t.Errorf("only loss on Ethernet should point to PFC: %s", said)
			}
		})
	}
}

func TestDoctorAndFabricCreateAQueuePair(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	lab.GiveAdapters(t, lab.Adapters["qdr"].With("mtu=2048"), "n1", "n2").SetOn(t, "n2", "no_rc=1")
	said := mpibench(t, t.TempDir(), "doctor", "--hosts", "n1,n2", "--skip", "mpi-hello", "--format", "csv").stdout
	said += lab.On(t, "n2", lab.Binary(t)+" fabric --format json")
	for _, want := range []string{"verbs-unusable,n2", "path-mtu-small,n1", "2048 bytes", `"rdma_problem"`} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

const ofiBrief = "mpibench run --probe latency,bandwidth,allreduce --sizes 8,256k --iterations 3 --repeats 1 " +
	"--timeout 1m --out out "

// ofiWant checks what each rank and each point of the ofi path say that they used.
func ofiWant(t *testing.T, result *results.Result, major, provider, domain string, carrier results.Carrier) {
	t.Helper()
	ranks := 0
	for _, launch := range result.Launches {
		for _, rank := range launch.Ranks {
			if launch.Path != results.PathOFI {
				continue
			}
			ranks++
			used := rank.OFI
			if used == nil || !strings.HasPrefix(used.Version, major+".") || used.Domain != domain ||
				!strings.HasPrefix(used.Provider, provider) {
				t.Errorf("rank %d used %+v, want libfabric %s and %s on %s", rank.Rank, used, major, provider, domain)
			}
		}
	}
	if ranks == 0 {
		t.Error("the ofi path was not launched")
	}
	for _, p := range result.Points {
		p.Carrier.LineRateMbit = 0
		if p.Path == results.PathOFI && p.Carrier != carrier {
			t.Errorf("%s was carried by %+v, want %+v", p.Probe, p.Carrier, carrier)
		}
	}
}

func TestOFIOnOneHostSaysWhatCarriedIt(t *testing.T) {
	lab.EachLibfabric(t, func(t *testing.T, major string) {
		result := clusterRun(t, ofiBrief+"--path ofi --provider SHM", "ofi (over shm)", "provider shm")
		ofiWant(t, result, major, "shm", "shm", results.Carrier{Network: results.PathShm})

		// A provider implies the path, beside the other defaults.
		result = clusterRun(t, ofiBrief+"--provider tcp --streams 2", "ofi (over tcp)", "libfabric "+major+".")
		ofiWant(t, result, major, "tcp", "lo", results.Carrier{Network: results.PathTCP, Device: "lo"})
	})
}

func TestOFINamesWhatIsMissing(t *testing.T) {
	lab.EachLibfabric(t, func(t *testing.T, _ string) {
		clusterShell(t, t.TempDir(), ofiBrief+"--provider tpc").want(t, 2, `no provider "tpc"`, "shm", "udp;ofi_rxd")
		clusterShell(t, t.TempDir(), "FI_PROVIDER=shm "+ofiBrief+"--path ofi --provider tcp").
			want(t, 2, "are: shm (FI_PROVIDER=shm hides any others)")
	})
	clusterShell(t, t.TempDir(), ofiBrief+"--path ofi --provider efa").want(t, 2, "has no EFA adapter")
	clusterShell(t, t.TempDir(), ofiBrief+"--provider tcp,shm").want(t, 2, "is not a provider")

	broken := t.TempDir()
	if err := os.WriteFile(filepath.Join(broken, "libfabric.so.1"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	clusterShell(t, t.TempDir(), "LD_LIBRARY_PATH="+broken+" "+ofiBrief+"--path ofi").
		want(t, 2, "cannot load libfabric", "install libfabric1")
}

func TestOFIBetweenHosts(t *testing.T) {
	lab.Need(t, "fi_info", "nft")
	if !lab.InCluster(t, lab.Cluster{Hosts: 3}) {
		return
	}
	const run = ofiBrief + "--hosts 'n[1-3]' --path ofi "
	t.Run("without an adapter it takes tcp, and says so", func(t *testing.T) {
		result := clusterRun(t, run, "ofi (over tcp)")
		ofiWant(t, result, "1", "tcp", "eth0", results.Carrier{Network: results.PathTCP, Device: "eth0"})
	})
	t.Run("shm cannot leave a host", func(t *testing.T) {
		clusterShell(t, t.TempDir(), run+"--provider shm").want(t, 2, "cannot join 3 hosts")
	})
	t.Run("a peer that cannot be reached is named", func(t *testing.T) {
		lab.On(t, "n2", `nft add table ip ofi; nft add chain ip ofi in '{ type filter hook input priority 0; }'
			nft add rule ip ofi in ip protocol udp drop`)
		defer lab.On(t, "n2", "nft delete table ip ofi")
		clusterShell(t, t.TempDir(), run+"--hosts n1,n2 --provider 'udp;ofi_rxd' --timeout 5s").
			want(t, 2, "could not exchange a message", "n2")
	})
}

func TestCheckOverOFINamesASlowSender(t *testing.T) {
	lab.Need(t, "fi_info")
	if !lab.InCluster(t, lab.Cluster{Hosts: 4, Rate: "200mbit"}) {
		return
	}
	const check = "mpibench check --hosts 'n[1-4]' --path ofi --out out "
	clusterShell(t, t.TempDir(), check+"--provider tpc").want(t, 2, `no provider "tpc"`, "udp;ofi_rxd")

	lab.SlowSender(t, "n3", "30mbit")
	dir := t.TempDir()
	clusterShell(t, dir, check).want(t, 1, "n3 sends at", "provider tcp", "provider does not use it")
	if scan := saved(t, dir, "out").Scan; scan.Network() != results.PathTCP || scan.OFI.Version == "" {
		t.Errorf("the scan used %+v, want a libfabric over TCP", scan.OFI)
	}
}

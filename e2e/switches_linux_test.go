package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// wantLinks compares the findings that name cables, each written as "severity code END-END END-END".
func wantLinks(t *testing.T, o outcome, want ...string) {
	t.Helper()
	var answer struct{ Findings []results.Finding }
	if err := json.Unmarshal([]byte(o.stdout), &answer); err != nil {
		t.Fatalf("%v in:\n%s\n%s", err, o.stdout, o.stderr)
	}
	var got []string
	for _, f := range answer.Findings {
		var links []string
		for _, link := range f.Links {
			links = append(links, link.Ends[0].Label+"-"+link.Ends[1].Label)
		}
		if slices.Sort(links); links != nil {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Code, " ", strings.Join(links, " ")))
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q, in:\n%+v", got, want, answer.Findings)
	}
}

func TestFabricNamesWhatIsWrongInAFatTree(t *testing.T) {
	lab.Binary(t)
	// leaf3 is a rack of older hardware, and n1 and n2 share a splitter cable. Neither is a fault.
	tree := lab.FatTree{Leaves: 4, Spines: 2, HostsPerLeaf: 4, Degraded: []string{"leaf2:5=1xEDR", "n1:1=2xHDR", "n2:1=2xHDR"}}
	for port := 1; port <= 6; port++ {
		tree.Degraded = append(tree.Degraded, fmt.Sprintf("leaf3:%d=4xFDR", port))
	}
	if !lab.InFatTree(t, tree) {
		return
	}
	const narrow = "fail bad-link leaf2:5-spine1:2"
	fabric := func(t *testing.T, args ...string) outcome {
		return mpibench(t, t.TempDir(), append([]string{"fabric", "--switches", "--watch", "0", "--format", "json"}, args...)...)
	}
	shell := func(t *testing.T, script string) string {
		return start(t, t.TempDir(), "bash", "-c", script).wait().want(t, 0).stdout
	}
	t.Run("a 1x cable", func(t *testing.T) {
		wantLinks(t, fabric(t).want(t, 1, "runs at 1xEDR, where others on these switches run at 4xEDR"), narrow)
		fabric(t, "--format", "csv").want(t, 1, "leaf2:5,spine1:2,", ",1,EDR,25000,fail,bad-link")
		fabric(t, "--format", "html").want(t, 1, "<svg", "leaf2:5 to spine1:2: bad-link")
	})
	t.Run("rising symbol errors", func(t *testing.T) {
		lab.Simulate(t, `PerformanceSet "leaf1"[6] PortCounters.SymbolErrorCounter=5000`)
		lab.Simulate(t, `PerformanceSet "leaf1"[5] PortCounters.PortXmitWait=5000`)
		lab.RaiseErrors(t, "spine2", 4, 900)
		wantLinks(t, fabric(t).want(t, 1, "spine2:4 symbol_error +900"),
			narrow, "fail bad-link leaf4:6-spine2:4", "info link-errors leaf1:6-spine2:1")
		if counts := shell(t, "ibqueryerrors; true"); !strings.Contains(counts, "SymbolErrorCounter == 5000") {
			t.Errorf("a counter was reset:\n%s", counts)
		}
		lab.Simulate(t, `PerformanceSet "spine2"[4] PortCounters.SymbolErrorCounter=0`)
	})
	t.Run("old errors that one reading missed", func(t *testing.T) {
		lab.Simulate(t, `PerformanceSet "leaf1"[6] PortCounters.SymbolErrorCounter=0`)
		lab.Simulate(t, `PerformanceSet "leaf4"[5] PortCounters.SymbolErrorCounter=5000`)
		lab.Simulate(t, `Error "leaf4" 100 18`) // the attribute that holds the counters
		lab.Intercept(t, "ibqueryerrors", `"$real" "$@"; sim 'Error "leaf4" 0'`)
		wantLinks(t, fabric(t).want(t, 1, "The error counters of 1 switch could not be read: leaf4."), narrow)
		lab.Simulate(t, `PerformanceSet "leaf4"[5] PortCounters.SymbolErrorCounter=0`)
	})
	t.Run("a program that hangs", func(t *testing.T) {
		lab.Intercept(t, "ibnetdiscover", "exec sleep 1000")
		fabric(t, "--timeout", "200ms").want(t, 2, "ibnetdiscover failed on", "no answer in 200ms", `"interfaces"`)
	})
	t.Run("no access to the subnet", func(t *testing.T) {
		lab.Intercept(t, "ibnetdiscover", "exec /usr/sbin/ibnetdiscover -C absent0")
		fabric(t).want(t, 2, "switches-unread", "/dev/infiniband/umad", "--ibnetdiscover", `"interfaces"`)
	})
	const silent = "fail silent-switch leaf4:5-spine1:4 leaf4:6-spine2:4"
	t.Run("a switch that falls silent", func(t *testing.T) {
		lab.Intercept(t, "ibqueryerrors", `"$real" "$@"; sim 'Error "leaf4" 100'`)
		wantLinks(t, fabric(t).want(t, 1, "The switch leaf4 does not answer"), narrow, silent)
	})
	t.Run("a silent switch", func(t *testing.T) {
		lab.Simulate(t, `Error "leaf4" 100`)
		wantLinks(t, fabric(t).want(t, 1, "The switch leaf4 does not answer"), narrow, silent)
	})
	t.Run("a saved file", func(t *testing.T) {
		lab.Simulate(t, `Error "leaf4" 100`)
		path := filepath.Join(t.TempDir(), "subnet.txt")
		if err := os.WriteFile(path, []byte(shell(t, "ibnetdiscover 2>&1")), 0o644); err != nil {
			t.Fatal(err)
		}
		wantLinks(t, mpibench(t, t.TempDir(), "fabric", "--ibnetdiscover", path, "--format", "json").want(t, 1),
			narrow, "fail silent-switch spine1:4-unknown spine2:4-unknown")
	})
}

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/results"
)

// routedLab runs the test on a leaf-spine network whose cables are faster than its hosts.
func routedLab(t *testing.T, hosts, leaves int) bool {
	t.Helper()
	if os.Getenv("LAB_DIR") == "" {
		t.Parallel()
	}
	return lab.InLeafSpine(t, lab.Cluster{Hosts: hosts, Rate: "100mbit"}, lab.LeafSpine{Leaves: leaves, Spines: 2, Rate: "400mbit"})
}

// checkAsNobody checks hosts on which every process is an ordinary user's, with no capabilities.
func checkAsNobody(t *testing.T, dir, hosts string) outcome {
	t.Helper()
	const script = `#!/bin/sh
host=$1 && shift && cd /var/tmp
exec on "$host" setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps -all env HOME=/var/tmp sh -c "$*"
`
	shell := filepath.Join(dir, "as-nobody")
	if err := os.WriteFile(shell, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	return checkStart(t, dir, "--hosts", hosts, "--remote-shell", shell).wait()
}

func plantCable(t *testing.T, kind string, at planted.Cable) planted.Fault {
	t.Helper()
	fault, err := planted.PlantCable(kind, at)
	if err != nil {
		t.Fatal(err)
	}
	return fault
}

func TestCheckNamesASlowSpineCableWithoutRoot(t *testing.T) {
	if !routedLab(t, 3, 3) {
		return
	}
	dir, fault := t.TempDir(), plantCable(t, planted.SlowCable, planted.Cable{Leaf: 3, Spine: 2, Mbit: 20})
	v := checkJSON(t, checkAsNobody(t, dir, "n[1-3]").want(t, 1))
	if mistakes := planted.RoutedMistakes([]planted.Fault{fault}, v.Verdict); len(mistakes) > 0 || v.Drain != "" {
		t.Fatalf("%s, in:\n%+v", strings.Join(mistakes, "; "), v.Findings)
	}
	mpibench(t, dir, "report", "out").want(t, 0, "FAULTY", "cable between 198.19.2.6 and 198.19.2.7", "of 12 directed links")

	// The routers themselves say which spine each stream took.
	for _, p := range saved(t, dir, "out").Pairs {
		if p.Flow == nil || p.Flow.Stream == nil || len(p.Flow.Stream.Hops) != 3 || p.Flow.Stream.Hops[1] == "" {
			continue
		}
		stream := p.Flow.Stream
		route := lab.On(t, lab.Login, fmt.Sprintf("ip -n leaf%s route get %s from %s iif %s ipproto tcp sport %d dport %d",
			p.From[1:], lab.Address(p.To), lab.Address(p.From), p.From, stream.SourcePort, stream.DestinationPort))
		if !strings.Contains(route, "via "+stream.Hops[1]+" ") {
			t.Errorf("the trace shows %v, and the leaf says %s", stream.Hops, route)
		}
	}
}

func TestCheckReportsALossyCableBetweenRoutersThatDoNotAnswer(t *testing.T) {
	lab.Need(t, "nft")
	if !routedLab(t, 2, 2) {
		return
	}
	plantCable(t, planted.LossyCable, planted.Cable{Leaf: 2, Spine: 1, LossPercent: 1})
	lab.On(t, lab.Login, `for switch in leaf1 leaf2 spine1 spine2; do
		ip netns exec $switch nft 'add table ip quiet; add chain ip quiet out { type filter hook output priority 0; }
			add rule ip quiet out icmp type time-exceeded drop'
	done`)
	v := checkJSON(t, checkAsNobody(t, t.TempDir(), "n[1-2]").want(t, 1, "between n1 and n2", "could not be named"))
	isOther := func(f results.Finding) bool {
		return f.Severity == results.SeverityFail && (f.Code != health.BadLink || f.Links != nil)
	}
	if slices.ContainsFunc(v.Findings, isOther) || len(v.Failing) > 0 {
		t.Errorf("it drains %v, and finds %+v", v.Failing, v.Findings)
	}
}

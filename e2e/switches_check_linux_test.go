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
	"github.com/mpibench/mpibench/results"
)

// The hosts' traffic is TCP over the cluster's own links. The subnet beside them knows them by name.
func TestCheckReadsTheSwitches(t *testing.T) {
	_, inside := checkLab(t, 2)
	tree := lab.FatTree{Leaves: 3, Spines: 2, HostsPerLeaf: 4, Degraded: []string{"leaf2:5=1xEDR", "n9:1=4xQDR"}}
	if !inside || !lab.InFatTree(t, tree) {
		return
	}
	check := func(t *testing.T, dir string, args ...string) outcome {
		return checkStart(t, dir, append([]string{"--hosts", "n1,n2", "--path", "tcp", "--switches"}, args...)...).wait()
	}
	t.Run("each fault is named, and drains no host", func(t *testing.T) {
		lab.RaiseErrors(t, "leaf1", 2, 900)
		lab.Simulate(t, `Error "spine2" 100 17`) // it passes packets on, but does not say what it is
		defer lab.Simulate(t, `Error "spine2" 0`)
		dir := t.TempDir()
		want := []string{
			"fail bad-link leaf2:5-spine1:2", "fail bad-link leaf1:2-n2:mlx5_0:1", "warn bad-link leaf3:1-n9:mlx5_0:1",
			"fail silent-switch leaf1:6-spine2:1 leaf2:6-spine2:2 leaf3:6-spine2:3",
		}
		o := check(t, dir).want(t, 1)
		wantLinks(t, o, want...)
		if v := checkJSON(t, o); len(v.Failing) > 0 || !slices.Equal(v.Undecided, []string{"n2"}) {
			t.Errorf("failing %v and undecided %v, want only n2 undecided", v.Failing, v.Undecided)
		}
		wantLinks(t, mpibench(t, dir, "report", "out", "--format", "json").want(t, 0), want...)
		mpibench(t, dir, "report", "out", "--format", "html").want(t, 0, "leaf2:5 to spine1:2: bad-link", "spine2: silent-switch")
	})
	t.Run("a host reads what the coordinator cannot", func(t *testing.T) {
		dir := t.TempDir()
		lab.On(t, lab.Login, fmt.Sprintf(`cd %q; (echo '#!/bin/sh'; echo "cat <<'END'"; ibnetdiscover; echo END) >replay; chmod +x replay`, dir))
		lab.GiveAdapters(t, lab.Adapters["qdr"], "n1", "n2")
		lab.On(t, "n2", "mount --bind "+dir+"/replay /usr/sbin/ibnetdiscover")
		lab.Intercept(t, "ibnetdiscover", "exec /usr/sbin/ibnetdiscover -C absent0")
		o := check(t, dir).want(t, 1, "error counters were not checked: ibqueryerrors failed on n2:standin0:1")
		wantLinks(t, o, "fail bad-link leaf2:5-spine1:2", "warn bad-link leaf3:1-n9:mlx5_0:1")

		lab.On(t, "n2", "umount /usr/sbin/ibnetdiscover")
		v := checkJSON(t, check(t, t.TempDir()).want(t, 0, "The InfiniBand switches were not checked", "only root"))
		if len(v.Passed) != 2 {
			t.Errorf("without the switches, only %v passed", v.Passed)
		}
	})
}

func TestCheckNamesSwitchPortsByLLDP(t *testing.T) {
	if os.Getenv("LAB_DIR") == "" {
		t.Parallel()
	}
	if !lab.InLeafSpine(t, lab.Cluster{Hosts: 4, Rate: "100mbit"}, lab.LeafSpine{Leaves: 2, Spines: 1, LLDP: true}) {
		return
	}
	dir := t.TempDir()
	conf := "SwitchName=leaf1 Nodes=n[1-3]\nSwitchName=leaf2 Nodes=n4\nSwitchName=top Switches=leaf[1-2]\n"
	if err := os.WriteFile(filepath.Join(dir, "topology.conf"), []byte(conf), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	if said := lab.On(t, "n3", lab.Binary(t)+" fabric"); !strings.Contains(said, "eth0  leaf2:n3") {
		t.Errorf("fabric does not show n3's switch port:\n%s", said)
	}

	lab.On(t, "n2", "tc qdisc replace dev eth0 root tbf rate 25mbit burst 256k latency 20ms")
	v := checkJSON(t, checkStart(t, dir, "--hosts", "n[1-4]").wait().want(t, 1,
		"n2 is cabled to leaf1:n2.", "n3 is cabled to leaf2:n3, but "+dir+"/topology.conf puts it under leaf1"))
	if g := v.Groups; g == nil || fmt.Sprint(g.InferredFrom, g.Switches, g.Hosts) != "LLDP[leaf1 leaf2] [[n1 n2] [n3 n4]]" {
		t.Errorf("the groups are %+v", g)
	}
	isMiscabled := func(f results.Finding) bool { return f.Code == "miscabled" && f.Hosts[0] != "n3" }
	if slices.ContainsFunc(v.Findings, isMiscabled) || !slices.Equal(v.Failing, []string{"n2"}) ||
		!slices.ContainsFunc(v.Ports, func(p health.Port) bool { return p.Host == "n4" && p.SwitchPort == "leaf2:n4" }) {
		t.Errorf("got %+v and %+v", v.Findings, v.Ports)
	}
	mpibench(t, dir, "report", "out", "--format", "html").want(t, 0,
		"<td>leaf1:n1</td>", "From LLDP and topology.conf.", "n3:eth0 on leaf2:n3: miscabled")
}

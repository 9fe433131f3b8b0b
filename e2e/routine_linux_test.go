package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// TestAnAdminsRoutine follows docs/routine.md, on hosts that are reached by other names than Slurm's.
func TestAnAdminsRoutine(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 4, Rate: "50mbit", Slurm: true}) {
		return
	}
	lab.On(t, lab.Login, `for k in 1 2 3 4; do echo "198.18.0.$k n$k-ib"; done >>/etc/hosts`)
	dir := t.TempDir()
	run := func(line string) outcome { return mpibench(t, dir, strings.Fields(line)...) }

	lone := run("spec --hosts n1 --skip mpi-hello").want(t, 0, "mtu: 1500", "Nothing was measured")
	text := run("spec --partition all --exclude n[3-4] --skip mpi-hello --out good").want(t, 0, "min-bandwidth: 4").stdout
	if again := run("spec good").want(t, 0); again.stdout != text || strings.Contains(text+lone.stdout, "\n    hosts:") {
		t.Errorf("the specifications differ, or do not apply to any host:\n%s\n%s", text, again.stdout)
	}
	// The test keeps the limits that a busy machine can meet.
	text, _, _ = strings.Cut(text, "        min-bandwidth:")
	writeSpec(t, dir, text)

	lab.On(t, lab.Login, "salloc --no-shell --nodelist n4")
	run("doctor --partition all --skip mpi-hello").want(t, 0, "4 of 4 hosts")
	run("run --partition all --exclude n1 --dry-run").want(t, 0, "Leaving out n4 (running jobs)", "n2", "n3")

	lab.On(t, "n3", "ip link set eth0 mtu 1400")
	o := run("check --hosts n[1-4]-ib --spec nodes.yaml --skip mpi-hello --out delivery --format json").want(t, 1)
	drain := fabricJSON[struct {
		Command string `json:"drain_command"`
	}](t, o.stdout).Command
	if got := lab.On(t, lab.Login, drain+"; sinfo -h -t drain -o %N"); got != "n3" {
		t.Errorf("%s drained %q", drain, got)
	}
	if passed, err := os.ReadFile(filepath.Join(dir, "delivery/passed-hosts.txt")); string(passed) != "n1-ib\nn2-ib\nn4-ib\n" {
		t.Errorf("the hosts that passed are %q, %v", passed, err)
	}

	if err := os.Remove(filepath.Join(dir, "nodes.yaml")); err != nil {
		t.Fatal(err)
	}
	run("check --retest delivery --exclude n[1-2]-ib --format junit --out still").
		want(t, 1, "Retesting n3-ib, with n4-ib as peers", "--skip=mpi-hello as before", "the specification asks for 1500")
	run("check --retest delivery --exclude n3-ib").want(t, 2, "leaves nothing to retest")
	lab.On(t, "n3", "ip link set eth0 mtu 1500")
	run("check --retest still --format prometheus --label try=2 --out mended").
		want(t, 0, `mpibench_port_passed{try="2",kind="check",host="n3-ib",port="eth0"} 1`)
	run("check --retest mended").want(t, 2, "nothing to retest")
}

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// FatTree describes the simulated InfiniBand subnet that the script ib-fabric makes, under a real OpenSM. Only
// management packets cross it. Its hosts are n1, n2..., and fill leaf1, leaf2... in order.
type FatTree struct {
	Leaves, Spines, HostsPerLeaf int
	// Degraded are the cables that are not 4xEDR, as in "leaf2:5=1xEDR". A leaf's first ports go to its hosts, and
	// the next to spine1, spine2...
	Degraded []string
}

// InFatTree runs the calling test again where the programs of infiniband-diags reach the subnet, and is true there.
// Where InCluster is true, it attaches the login host.
func InFatTree(t *testing.T, tree FatTree) bool {
	t.Helper()
	if os.Getenv("IB_LAB") != "" {
		return true
	}
	NeedRoot(t)
	Need(t, "ibsim", "/usr/sbin/opensm", "/usr/sbin/ibnetdiscover")
	args := []string{Source("internal/lab/ib-fabric"), "-l", strconv.Itoa(tree.Leaves), "-s", strconv.Itoa(tree.Spines),
		"-n", strconv.Itoa(tree.HostsPerLeaf)}
	for _, cable := range tree.Degraded {
		args = append(args, "-d", cable)
	}
	relay(t, "the fat tree", exec.CommandContext(t.Context(), "bash", append(args, again(t)...)...))
	return false
}

// Simulate gives the simulator's console a line, where InFatTree is true.
func Simulate(t *testing.T, line string) {
	t.Helper()
	if output, err := exec.Command("sim", line).CombinedOutput(); err != nil {
		t.Fatalf("sim %s: %v\n%s", line, err, output)
	}
}

// Intercept puts a bash script in place of a program for the rest of a test. There, "$real" is the program itself.
func Intercept(t *testing.T, program, script string) {
	t.Helper()
	path, _ := exec.LookPath(program) // a script that stands in for a missing program does not need it
	folder := t.TempDir()
	text := fmt.Sprintf("#!/bin/bash\nreal=%q\n%s\n", path, script)
	if err := os.WriteFile(filepath.Join(folder, program), []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// RaiseErrors has a port count so many more symbol errors after each time that ibqueryerrors has read them.
func RaiseErrors(t *testing.T, node string, port, by int) {
	t.Helper()
	Intercept(t, "ibqueryerrors", fmt.Sprintf(`"$real" "$@"; status=$?
echo >>"$0.calls"
sim "PerformanceSet \"%s\"[%d] PortCounters.SymbolErrorCounter=$((%d * $(wc -l <"$0.calls")))"
exit $status`, node, port, by))
}

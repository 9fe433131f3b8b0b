package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// ringFigure matches the ring's row for 8 B.
var ringFigure = regexp.MustCompile(`\nring +8 B +\d`)

func (o outcome) wantRingFigures(t *testing.T, texts ...string) {
	t.Helper()
	if !ringFigure.MatchString(o.want(t, 0, texts...).stdout) {
		t.Errorf("the ring has no figure:\n%s", o.stdout)
	}
}

// The example is a module of its own, so it can use only what the public packages export.
// When those gain a dependency, run "go mod tidy" in examples/ring.
func TestTheRingExampleRunsAndPassesItsOwnTest(t *testing.T) {
	example := lab.Source("examples/ring")
	start(t, example, "go", "run", ".").wait().wantRingFigures(t, "shm", "tcp")
	start(t, example, "go", "test", ".").wait().want(t, 0)
}

func TestTheRingExampleOnTwoHosts(t *testing.T) {
	const builtVariable = "MPIBENCH_TEST_RING"
	example := lab.Source("examples/ring")
	if os.Getenv(builtVariable) == "" { // the cluster has neither Go's caches nor a way out
		lab.NeedRoot(t)
		t.Setenv(builtVariable, filepath.Join(t.TempDir(), "ring"))
		start(t, example, "go", "build", "-o", os.Getenv(builtVariable), ".").wait().want(t, 0)
	}
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	ring := os.Getenv(builtVariable)
	// Each host has a /var/tmp of its own, so from there the program has to copy itself, and its probe with it.
	lab.On(t, lab.Login, "cp "+ring+" /var/tmp/ring")
	start(t, example, "/var/tmp/ring", "n1", "n2").wait().wantRingFigures(t, "2 ranks on 2 hosts")
	start(t, example, "srun", "-N2", ring).wait().wantRingFigures(t, "2 ranks on 2 hosts")
}

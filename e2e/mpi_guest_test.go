//go:build linux && cgo

package e2e

import (
	"os"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestMPIOverSoftRoCE(t *testing.T) {
	if os.Getenv("MPIBENCH_TEST_CONDA") != "" {
		t.Skip("the guest's settings are for Debian's libraries")
	}
	if !lab.InGuest(t) {
		return
	}
	t.Setenv("HWLOC_PLUGINS_PATH", "/nowhere") // they take long to load under emulation
	open, mpich := lab.MPIs(t)[0], lab.MPIs(t)[1]
	run := " mpibench run --path mpi,rdma --device rxe0,rxe1 " + mpiStream + " --iterations 2"
	t.Run("RDMA is seen", func(t *testing.T) {
		overRDMA := "env UCX_TLS=rc_verbs,ud_verbs,self UCX_NET_DEVICES=rxe0:1 UCX_UD_VERBS_ETH_DGID_CHECK=n MPIR_CVAR_NOLOCAL=1 "
		r := mpiMeasure(t, mpiCommand(t, overRDMA+mpich.Launcher+" -n 2"+run), "went over rxe0:1 as software RDMA")
		mpiWant(t, r, mpich, results.PathRDMA, "rxe0:1", "mpi-network")
	})
	t.Run("TCP is caught", func(t *testing.T) {
		r := mpiMeasure(t, mpiCommand(t, open.Launcher+" -n 2 --mca osc pt2pt"+mpiOverTCP+"lo"+run),
			"WARN", "software RDMA bandwidth; its traffic went over lo as TCP")
		mpiWant(t, r, open, results.PathTCP, "lo", "mpi-no-shared-memory")
	})
}

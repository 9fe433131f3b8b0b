//go:build linux

package launch_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/meet"
	"github.com/mpibench/mpibench/internal/launch/outer"
)

// meeter has rank 0 print its host, and for each rank the link's host and what came over the link.
func meeter(ctx context.Context) error {
	step, found := outer.Find()
	if !found {
		return errors.New("no outer launcher")
	}
	links, err := step.Meet(ctx, launch.Spec{MPIFollows: slices.Contains(os.Args, "keep"), Timeout: patience})
	if err != nil {
		return err
	}
	if step.Rank > 0 {
		_, err := fmt.Fprintf(links[0].Conn, "%d>%s\n", step.Rank, links[0].Host)
		return err
	}
	words := []string{links[0].Host}
	for _, link := range links[1:] {
		if link.Err != nil {
			return link.Err
		}
		said, _ := bufio.NewReader(link.Conn).ReadString('\n')
		words = append(words, link.Host+":"+strings.TrimSpace(said))
	}
	fmt.Println(strings.Join(words, " "))
	return nil
}

func TestRanksMeetUnderEveryLauncher(t *testing.T) {
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich", "salloc")
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	self, _ := os.Executable()
	// Where the launcher has an exchange, the ranks need no folder in common.
	const apart = "env " + meet.FolderVariable + "=/var/tmp "
	for _, c := range []struct{ launcher, args string }{
		{"srun -N3 --mpi=none", ""},
		{"srun -N3 --mpi=pmix", ""},
		{apart + "srun -N3 --mpi=pmi2", ""},
		{"srun -N3 --mpi=pmi2", "keep"},
		{"mpirun.openmpi --host n1,n2,n3", ""},
		{apart + "mpirun.mpich -hosts n1,n2,n3", ""},
		{"mpirun.mpich -hosts n1,n2,n3", "keep"},
		{apart + "mpirun.mpich -pmi-port -hosts n1,n2,n3", ""},
		// Slurm's plugin for Cray's systems writes the same variables and file as PALS.
		{"srun -N3 --mpi=cray_shasta env -u SLURM_PROCID -u PMI_RANK -u PMI_SIZE", ""},
		{"salloc -Q -N3 mpirun.openmpi --map-by node -np 3", ""},
		{"salloc -Q -N3 mpirun.mpich -ppn 1 -np 3", ""},
	} {
		folder, argv := t.TempDir(), slices.Concat(strings.Fields(c.launcher), []string{self, "meeter", c.args})
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir, cmd.Stderr = folder, t.Output()
		output, err := cmd.Output()
		if want := "n1 n2:1>n1 n3:2>n1\n"; err != nil || string(output) != want {
			t.Errorf("%s %s: got %q (%v), want %q", c.launcher, c.args, output, err, want)
		}
		if left := lab.On(t, lab.Login, "ls -A "+folder+" ~ | grep mpibench || true"); left != "" {
			t.Errorf("%s left %s", c.launcher, left)
		}
	}
}

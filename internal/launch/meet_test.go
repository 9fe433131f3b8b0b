//go:build linux

package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
)

// meeter has rank 0 print its step, and for each rank the link's host and what came over the link.
func meeter(ctx context.Context) error {
	step, outer := Outer()
	if !outer {
		return errors.New("no outer launcher")
	}
	links, err := step.Meet(ctx, MeetOptions{KeepPMI: slices.Contains(os.Args, "keep"), Timeout: patience})
	if err != nil {
		return err
	}
	if step.Rank > 0 {
		_, err := fmt.Fprintf(links[0].Conn, "%d>%s\n", step.Rank, links[0].Host)
		return err
	}
	words := []string{string(step.Family), links[0].Host}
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
	const apart = "env " + meetVariable + "=/var/tmp "
	for _, c := range []struct{ launcher, args, want string }{
		{"srun -N3 --mpi=none", "", "slurm"},
		{"srun -N3 --mpi=pmix", "", "slurm"},
		{apart + "srun -N3 --mpi=pmi2", "", "slurm"},
		{"srun -N3 --mpi=pmi2", "keep", "slurm"},
		{"mpirun.openmpi --host n1,n2,n3", "", "openmpi"},
		{apart + "mpirun.mpich -hosts n1,n2,n3", "", "hydra"},
		{"mpirun.mpich -hosts n1,n2,n3", "keep", "hydra"},
		{apart + "mpirun.mpich -pmi-port -hosts n1,n2,n3", "", "hydra"},
		// Slurm's plugin for Cray's systems writes the same variables and file as PALS.
		{"srun -N3 --mpi=cray_shasta env -u SLURM_PROCID -u PMI_RANK -u PMI_SIZE", "", "other"},
		{"salloc -Q -N3 mpirun.openmpi --map-by node -np 3", "", "openmpi"},
		{"salloc -Q -N3 mpirun.mpich -ppn 1 -np 3", "", "hydra"},
	} {
		folder, argv := t.TempDir(), slices.Concat(strings.Fields(c.launcher), []string{self, "meeter", c.args})
		cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
		cmd.Dir, cmd.Stderr = folder, t.Output()
		output, err := cmd.Output()
		if want := c.want + " n1 n2:1>n1 n3:2>n1\n"; err != nil || string(output) != want {
			t.Errorf("%s %s: got %q (%v), want %q", c.launcher, c.args, output, err, want)
		}
		if left := lab.On(t, lab.Login, "ls -A "+folder+" ~ | grep mpibench || true"); left != "" {
			t.Errorf("%s left %s", c.launcher, left)
		}
	}
}

// asOpenMPI sets the variables of a job of two on this host, and returns the file that its ranks meet through.
func asOpenMPI(t *testing.T) string {
	clearLaunchers(t)
	t.Setenv(meetVariable, t.TempDir())
	t.Setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2")
	place, err := newFileBoard("7")
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(place.folders[0], place.name)
}

func TestMeetingOutlastsTheFileOfAKilledJob(t *testing.T) {
	path := asOpenMPI(t)
	listener, where, err := listen(MeetOptions{}.Ports, true)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if err := writePrivate(path, pack(card{Secret: []byte("stale"), Host: "localhost", Where: where})); err != nil {
		t.Fatal(err)
	}
	joined := make(chan error)
	go func() {
		_, err := Step{Rank: 1, Size: 2, Family: OpenMPI, job: "7"}.Meet(t.Context(), MeetOptions{Timeout: patience})
		joined <- err
	}()
	misled, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	misled.Close()
	links, err := Step{Size: 2, Family: OpenMPI, job: "7"}.Meet(t.Context(), MeetOptions{Timeout: patience})
	if err := errors.Join(err, <-joined); err != nil || links[1].Conn == nil {
		t.Fatalf("got %+v and %v, want a link", links, err)
	}
}

func TestMeetingGivesUpOnAMissingRank(t *testing.T) {
	path := asOpenMPI(t)
	options := MeetOptions{Timeout: 50 * time.Millisecond}
	links, err := Step{Size: 2, Family: OpenMPI, job: "7"}.Meet(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, links[1].Err, "never reached rank 0", "50ms")

	// A file that others can read is not rank 0's.
	if err := errors.Join(writePrivate(path, "word"), os.Chmod(path, 0o644)); err != nil {
		t.Fatal(err)
	}
	_, err = Step{Rank: 1, Size: 2, Family: OpenMPI, job: "7"}.Meet(t.Context(), options)
	wantError(t, err, "rank 1 on", "rank 0's file is in none of", meetVariable)
}

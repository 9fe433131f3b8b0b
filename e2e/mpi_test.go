//go:build linux && cgo

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/results"
)

// mpiStream sends enough for its network to be told, and has no time limit that a busy machine could miss.
const mpiStream = "--probe bandwidth --sizes 64KiB --window 8 --iterations 10 --repeats 1 --timeout 60s"

// mpiCommand turns a command line into words, with the built binary for "mpibench".
func mpiCommand(t *testing.T, line string) []string {
	t.Helper()
	words := strings.Fields(line + " --out out")
	words[slices.Index(words, "mpibench")] = lab.Binary(t)
	return words
}

// mpiTry runs a command in a new folder, which it returns too.
func mpiTry(t *testing.T, command []string) (outcome, string) {
	t.Helper()
	dir := t.TempDir()
	return start(t, dir, command[0], command[1:]...).wait(), dir
}

// mpiMeasure runs a command that must succeed and print the texts, and returns its result.
func mpiMeasure(t *testing.T, command []string, texts ...string) *results.Result {
	t.Helper()
	o, dir := mpiTry(t, command)
	o.want(t, 0, texts...)
	result := saved(t, dir, "out")
	if !result.Complete {
		t.Fatalf("incomplete: %s", result.StopReason)
	}
	return result
}

func mpiLocally(t *testing.T, line string) []string {
	t.Helper()
	return lab.OnLoopback(t, mpiCommand(t, line)...)
}

// mpiWant checks the library of every mpi launch, the network of its largest stream, and its one finding.
func mpiWant(t *testing.T, r *results.Result, m lab.MPI, network results.Path, device, code string) {
	t.Helper()
	for _, l := range r.Launches {
		if l.Path == results.PathMPI && (!strings.HasPrefix(l.MPI.Version, m.Version) || !strings.HasPrefix(l.MPI.Library, m.Root)) {
			t.Errorf("measured %+v, want %s in %s", l.MPI, m.Version, m.Root)
		}
	}
	var used results.Carrier
	for _, p := range r.Points {
		if p.Path == results.PathMPI && p.Probe == "bandwidth" && p.Size == 64<<10 {
			used = p.Carrier
		}
	}
	if used.Network != network || used.Device != device {
		t.Errorf("the carrier is %+v, want %s on %q", used, network, device)
	}
	found := slices.DeleteFunc(slices.Clone(r.Warnings), func(f results.Finding) bool { return !strings.HasPrefix(f.Code, "mpi-") })
	if len(found) != 1 || found[0].Code != code {
		t.Errorf("findings %+v, want only %s", found, code)
	}
}

func mpiEach(t *testing.T, test func(t *testing.T, m lab.MPI)) {
	t.Helper()
	for _, m := range lab.MPIs(t) {
		t.Run(m.Name, func(t *testing.T) { test(t, m) })
	}
}

// mpiOverTCP forces Open MPI onto TCP.
const mpiOverTCP = " --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include "

func TestMPIRunsEveryProbeButTheAtomicOnes(t *testing.T) {
	var probes []string
	for _, probe := range schedule.Probes() {
		if !probe.Atomic {
			probes = append(probes, probe.Name)
		}
	}
	t.Setenv("UCX_LOG_LEVEL", "error")
	t.Setenv("SITE_PASSWORD", "hunter2")
	mpiEach(t, func(t *testing.T, m lab.MPI) {
		r := mpiMeasure(t, mpiLocally(t, "mpibench run --path mpi --sizes 8,64KiB --window 8 --iterations 2 --repeats 1 --timeout 60s"+
			" --probe "+strings.Join(probes, ",")+" --launcher "+m.Launcher), m.Version)
		mpiWant(t, r, m, results.PathShm, "", "mpi-network")
		measured := map[string]bool{}
		for _, p := range r.Points {
			if _, ok := p.Figure(); ok {
				measured[p.Probe] = true
			}
			if _, overlaps := p.Overlap(); overlaps != slices.Contains(strings.Fields("ibarrier ibroadcast iallreduce ialltoall"), p.Probe) {
				t.Errorf("%s has the overlaps %+v", p.Probe, p.Samples)
			}
		}
		if len(measured) != len(probes) {
			t.Errorf("measured only %v", measured)
		}
		if recorded := r.Launches[0].MPI.Variables; recorded["UCX_LOG_LEVEL"] != "error" || recorded["SITE_PASSWORD"] != "" {
			t.Errorf("recorded %v", recorded)
		}
	})
}

func TestMPIRepeatsBesideANativePath(t *testing.T) {
	mpiEach(t, func(t *testing.T, m lab.MPI) {
		r := mpiMeasure(t, mpiLocally(t, "mpibench run --path mpi,shm "+mpiStream+" --repeats 2 --launcher "+m.Launcher),
			"of the host's shared-memory bandwidth; its traffic went through shared memory")
		if figure, _ := r.Points[0].Figure(); r.Points[0].Path != results.PathMPI || figure.Launches != 2 {
			t.Errorf("got %+v", r.Points[0])
		}
	})
}

func TestMPIUnderTheUsersLauncher(t *testing.T) {
	mpiEach(t, func(t *testing.T, m lab.MPI) {
		// The third rank takes no part in the stream.
		r := mpiMeasure(t, mpiLocally(t, m.Launcher+" -n 3 mpibench run --path mpi "+mpiStream+" --repeats 3"), "one launch")
		mpiWant(t, r, m, results.PathShm, "", "mpi-network")
		if len(r.Launches) != 1 || len(r.Launches[0].Ranks) != 3 {
			t.Errorf("launches: %+v", r.Launches)
		}
	})
}

func TestMPIIsCaughtNotUsingSharedMemory(t *testing.T) {
	m := lab.MPIs(t)[0]
	r := mpiMeasure(t, mpiLocally(t, m.Launcher+" -n 2"+mpiOverTCP+"lo mpibench run --path mpi "+mpiStream), "WARN", "went over lo as TCP")
	mpiWant(t, r, m, results.PathTCP, "lo", "mpi-no-shared-memory")
	if got := r.Launches[0].MPI.Variables["OMPI_MCA_btl"]; got != "self,tcp" {
		t.Errorf("OMPI_MCA_btl was recorded as %q", got)
	}
}

func TestMPIFailuresSayWhatToDo(t *testing.T) {
	open, mpich := lab.MPIs(t)[0], lab.MPIs(t)[1]
	run := " mpibench run --path mpi " + mpiStream
	for name, c := range map[string]struct{ line, seen, fix string }{
		"MPICH under Open MPI's launcher":  {run + " --launcher " + open.Launcher + " --mpi-library " + mpich.Library, "", "must belong to the launcher"},
		"Open MPI under MPICH's launcher":  {run + " --launcher " + mpich.Launcher + " --mpi-library " + open.Library, "", "must belong to the launcher"},
		"the same under the user's mpirun": {open.Launcher + " -n 2" + run + " --mpi-library " + mpich.Library, "", "must belong to the launcher"},
		"a missing library":                {run + " --launcher " + open.Launcher + " --mpi-library /no/libmpi.so", "/no/libmpi.so", "give --mpi-library"},
		"missing under the user's mpirun":  {mpich.Launcher + " -n 2" + run + " --mpi-library /no/libmpi.so", "/no/libmpi.so", "give --mpi-library"},
		"no launcher":                      {"env PATH=/nowhere" + run, "mpirun was not found", "load its module"},
		"a library that aborts":            {"env OMPI_MCA_pml=nonesuch" + run + " --launcher " + open.Launcher, "MPI did not start", "--mpi-library"},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := mpiTry(t, mpiLocally(t, c.line))
			o.want(t, 2, c.seen, c.fix)
		})
	}
}

func TestMPIAcrossHosts(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	// The lab's hosts share a kernel, which UCX and libfabric would take for one host.
	t.Setenv("UCX_TLS", "tcp,self")
	t.Setenv("FI_PROVIDER", "tcp")
	mpiEach(t, func(t *testing.T, m lab.MPI) {
		hosts := " -host n1,n2 -ppn 1"
		if strings.HasPrefix(m.Version, "Open MPI") {
			hosts = " -host n1,n2 --map-by node"
		}
		run, library := " mpibench run --path mpi,tcp "+mpiStream, " --mpi-library "+m.Library
		for name, line := range map[string]string{
			"starting mpirun": run + " --hosts n1,n2 --launcher " + m.Launcher,
			"under mpirun":    m.Launcher + " -n 2" + hosts + run,
			"starting srun":   "salloc -N2" + run + library,
			"under srun":      "srun -N2 --mpi=" + m.Plugin + run + library,
		} {
			t.Run(name, func(t *testing.T) {
				r := mpiMeasure(t, mpiCommand(t, line), "of this link's TCP bandwidth; its traffic went over eth0 as TCP")
				mpiWant(t, r, m, results.PathTCP, "eth0", "mpi-network")
			})
		}
	})
}

func TestMPIErrorsAndHangsEndTheRun(t *testing.T) {
	lab.Need(t, "nft")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	lab.On(t, lab.Login, `nft add table bridge wall
		nft add chain bridge wall forward '{ type filter hook forward priority 0; }'
		nft add rule bridge wall forward tcp dport 7000-7009 drop`)
	open := lab.MPIs(t)[0].Launcher
	run := " mpibench run --path mpi " + mpiStream
	noWay := "env OMPI_MCA_pml=ob1 OMPI_MCA_btl=self "
	walled := "env OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_port_min_v4=7000 OMPI_MCA_btl_tcp_port_range_v4=10 "
	for name, c := range map[string]struct{ line, seen, fix string }{
		"an error":              {noWay + run + " --hosts n1,n2 --launcher " + open, "failed: MPI_ERR_", "OMPI_MCA_*"},
		"an error under mpirun": {noWay + open + " -n 2 -host n1,n2 --map-by node" + run, "failed: MPI_ERR_", "OMPI_MCA_*"},
		"a hang":                {walled + run + " --timeout 4s --hosts n1,n2 --launcher " + open, "no progress", "OMPI_MCA_btl_tcp_if_include"},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := mpiTry(t, mpiCommand(t, c.line))
			o.want(t, 2, c.seen, c.fix)
			lab.AwaitQuiet(t)
		})
	}
}

// The launcher must pass on rank 0's words and status, although MPI was never finalised.
func TestMPIRankKilledUnderTheUsersLauncher(t *testing.T) {
	mpiEach(t, func(t *testing.T, m lab.MPI) {
		dir := t.TempDir()
		command := mpiLocally(t, m.Launcher+" -n 2 mpibench run --path mpi --probe latency --sizes 1:1000:+1 --budget 200s --timeout 60s")
		p := start(t, dir, command[0], command[1:]...)
		awaitPoint(t, dir, "out")
		for pid, line := range offspring(p.Process.Pid) {
			if strings.HasSuffix(line, " worker 1") {
				_ = syscall.Kill(pid, syscall.SIGKILL) // the outcome tells
			}
		}
		p.wait().want(t, 2, "rank 1 on", "was killed by SIGKILL")
	})
}

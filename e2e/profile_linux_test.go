package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/read/profile"
)

var profileLibraries = []string{"openmpi", "mpich"}

// profileLaunch starts a program with a rank for each of the hosts. MPICH 4.0 over TCP often hangs
// in MPI_Finalize, with no profiler too, so its ranks stay on one host and only take the hosts' names.
func profileLaunch(library, hosts string, program ...string) []string {
	if library == "openmpi" {
		return append([]string{"mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1",
			"--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--mca", "osc", "sm", "-x", "PATH", "-H", hosts}, program...)
	}
	command := []string{"mpirun.mpich", "-genv", "UCX_TLS", "self,posix"}
	for host := range strings.SplitSeq(hosts, ",") {
		command = slices.Concat(command, []string{"-n", "1", "unshare", "--uts", "sh", "-c", `hostname $0 && exec "$@"`, host}, program, []string{":"})
	}
	return command[:len(command)-1]
}

// profileSite returns a folder to work in. The shim is cached beside the binary, for all tests.
func profileSite(t *testing.T) string {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", filepath.Join(filepath.Dir(lab.Binary(t)), "cache"))
	return t.TempDir()
}

func profileBuild(t *testing.T, dir, compiler, source string, flags ...string) string {
	t.Helper()
	lab.Need(t, compiler)
	program := filepath.Join(dir, compiler+strings.Join(flags, ""))
	start(t, dir, compiler, append([]string{"-o", program, lab.Source("e2e/testdata/profile/" + source)}, flags...)...).wait().want(t, 0)
	return program
}

func profileRun(t *testing.T, dir, out string, command []string) outcome {
	t.Helper()
	return mpibench(t, dir, append([]string{"profile", "--out", out, "--"}, command...)...)
}

func profileSaved(t *testing.T, folder ...string) *profile.Profile {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(append(folder, "result.json")...))
	if err != nil {
		t.Fatal(err)
	}
	p, err := profile.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func profileCounts(r profile.Rank) map[string]int64 {
	counts := map[string]int64{}
	for _, call := range r.Calls {
		counts[strings.TrimPrefix(call.Name, "MPI_")] = call.Count
	}
	return counts
}

func TestProfileCountsAreExact(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	for _, library := range profileLibraries {
		for _, binding := range []string{"C", "MPIF", "MPI", "MPI_F08"} {
			t.Run(library+"/"+binding, func(t *testing.T) {
				dir := profileSite(t)
				program := ""
				if binding == "C" {
					program = profileBuild(t, dir, "mpicc."+library, "counts.c")
				} else {
					program = profileBuild(t, dir, "mpifort."+library, "counts.F90", "-DUSE_"+binding, "-fallow-argument-mismatch", "-w")
				}
				got := profileRun(t, dir, "p", profileLaunch(library, "n1,n1,n2", program)).want(t, 0, "3 ranks on 2 hosts")
				if got.stdout != "sum 81\n" {
					t.Errorf("stdout is %q, want only the program's", got.stdout)
				}
				profileCheckCounts(t, profileSaved(t, dir, "p"))
			})
		}
	}
}

func profileCheckCounts(t *testing.T, p *profile.Profile) {
	t.Helper()
	if !p.Complete || p.Ranks[1].Host != "n1" || p.Ranks[2].Host != "n2" {
		t.Fatalf("want a complete profile with rank 2 alone on n2, got %+v", p)
	}
	calls := map[string]int64{
		"Irecv": 7, "Isend": 7, "Waitall": 7, "Sendrecv_replace": 5, "Send": 1, "Send_init": 1, "Start": 3, "Recv": 3, "Wait": 3,
		"Allreduce": 4, "Allgather": 1, "Alltoall": 1, "Barrier": 1, "Comm_split": 2, "Bcast": 2,
	}
	traffic := func(call string, count, size int64, ranks, hosts int, off bool) profile.Traffic {
		return profile.Traffic{Call: "MPI_" + call, Count: count, Bytes: count * size, Ranks: ranks, Hosts: hosts, OffHost: off}
	}
	ring := func(off bool) []profile.Traffic {
		return []profile.Traffic{traffic("Isend", 7, 800, 3, 0, off), traffic("Send_init", 3, 32, 3, 0, off), traffic("Sendrecv_replace", 5, 16, 3, 0, off)}
	}
	world := []profile.Traffic{
		traffic("Allgather", 1, 48, 3, 2, true), traffic("Allreduce", 4, 24, 3, 2, true), traffic("Alltoall", 1, 80, 3, 2, true), traffic("Barrier", 1, 0, 3, 2, true),
	}
	alone, within, across := traffic("Bcast", 1, 400, 1, 1, false), traffic("Bcast", 1, 400, 2, 1, false), traffic("Bcast", 1, 400, 2, 2, true)
	broadcasts := [][]profile.Traffic{{within, across}, {alone, within}, {alone, across}}
	for i, r := range p.Ranks {
		diff := cmp.Diff(calls, profileCounts(r)) + cmp.Diff(slices.Concat(world, broadcasts[i], ring(i != 0)), r.Sent) + cmp.Diff(ring(i != 1), r.Received)
		diff += cmp.Diff([]profile.Peer{{Rank: (i + 1) % 3, Count: 15, Bytes: 7*800 + 3*32 + 5*16}}, r.Peers)
		if diff != "" || r.Rounds != 15 || r.MPI <= 0 || r.CPU <= 0 || len(r.CPUs) == 0 || len(r.Unsized) > 0 {
			t.Errorf("rank %d has %d rounds, want 15, and %v in MPI; calls and traffic (-want +got):\n%s", i, r.Rounds, r.MPI, diff)
		}
	}
}

func TestProfileOfRareCallsAndThreads(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 1}) {
		return
	}
	for _, library := range profileLibraries {
		dir := profileSite(t)
		profileRun(t, dir, "p", profileLaunch(library, "login,login", profileBuild(t, dir, "mpicc."+library, "cases.c", "-pthread"), "rare")).want(t, 0)
		want := []profile.Traffic{
			{Call: "MPI_Allreduce_init", Count: 3, Bytes: 60, Ranks: 2, Hosts: 1},
			{Call: "MPI_Alltoallv", Count: 1, Bytes: 12, Ranks: 2}, {Call: "MPI_Gatherv", Count: 1, Bytes: 12, Ranks: 2, Hosts: 1},
			{Call: "MPI_Ireduce_scatter", Count: 1, Bytes: 24, Ranks: 2, Hosts: 1},
			{Call: "MPI_Neighbor_allgather_init", Count: 6, Bytes: 54, Ranks: 2}, {Call: "MPI_Neighbor_alltoall", Count: 2, Bytes: 8, Ranks: 2},
			{Call: "MPI_Put", Count: 1, Bytes: 20, Ranks: 2},
			{Call: "MPI_Sendrecv", Count: 1, Bytes: 7, Ranks: 1},
		}
		for _, r := range profileSaved(t, dir, "p").Ranks {
			if diff := cmp.Diff(want, r.Sent) + cmp.Diff([]string{"MPI_Bcast"}, r.Unsized); diff != "" || r.Threads != 4 || profileCounts(r)["Send"] != 60000 {
				t.Errorf("%s: rank %d has %d threads and calls %v; traffic (-want +got):\n%s", library, r.Rank, r.Threads, profileCounts(r), diff)
			}
		}
		mpibench(t, dir, "advise", "--profile", "p").want(t, 0, "MPI_Bcast", "4 threads", "ran on one host")
	}
}

func TestProfileFailsLoudlyAndPassesStatusOn(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	dir := profileSite(t)
	program := profileBuild(t, dir, "mpicc.openmpi", "cases.c", "-pthread")
	launch := func(what string) []string { return profileLaunch("openmpi", "n1,n2", program, what) }

	profileRun(t, dir, "failed", launch("fail")).want(t, 7, "exited with status 7")
	mpibench(t, dir, "advise", "--profile", "failed").want(t, 2, "incomplete")
	profileRun(t, dir, "aborted", launch("abort")).want(t, 9, "left no profile")

	// Each host has a /var/tmp of its own.
	lab.On(t, "n1", "cd /var/tmp; "+lab.Binary(t)+" profile --out p -- "+strings.Join(launch("nothing"), " ")+" 2>log || echo $? >status")
	if got := lab.On(t, "n1", "cd /var/tmp; cat status log p/result.json"); !strings.HasPrefix(got, "125") ||
		!strings.Contains(got, "rank 1 of 2 left no profile: every host must see") || !strings.Contains(got, `"complete":false`) {
		t.Errorf("with a folder that n2 cannot see:\n%s", got)
	}

	mpibench(t, dir, append([]string{"profile", "--mpicc", "mpicc.mpich", "--out", "other", "--"}, launch("nothing")...)...).want(t, 125, "uses Open MPI", "--mpicc")
	profileRun(t, dir, "other", []string{"true"}).want(t, 125, "no rank left a profile")
	profileRun(t, dir, "other", []string{"sh", "-c", "kill -9 $$"}).want(t, 137)
	profileRun(t, dir, "other", []string{"no-such-program"}).want(t, 125, "no-such-program")
	profileRun(t, dir, "failed", launch("nothing")).want(t, 125, "never overwritten")
	mpibench(t, dir, "profile").want(t, 125, "give the command")
	mpibench(t, dir, "profile", "--frobnicate", "--", "true").want(t, 125, "--frobnicate")

	twice := strings.Join(launch("nothing"), " ") + " && " + strings.Join(launch("talk"), " ")
	mpibench(t, dir, "profile", "--mpicc", "mpicc.openmpi", "--out", "a folder: odd", "sh", "-c", twice).want(t, 0, "ran 2 MPI jobs")

	echo := exec.Command(lab.Binary(t), append([]string{"profile", "--out", filepath.Join(dir, "echo")}, launch("echo")...)...)
	echo.Stdin = strings.NewReader("typed\n")
	if output, err := echo.Output(); err != nil || string(output) != "typed\n" {
		t.Errorf("stdin came back as %q, %v", output, err)
	}

	hung := start(t, dir, lab.Binary(t), "profile", "--out", "hung", "mpirun.mpich", "-n", "2", "-hosts", "n1,n2",
		profileBuild(t, dir, "mpicc.mpich", "cases.c", "-pthread"), "hang")
	await(t, "the ranks", func() bool { marks, _ := filepath.Glob(filepath.Join(dir, "hanging?")); return len(marks) == 2 })
	if err := hung.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if hung.wait().want(t, 143, "ranks 0, 1 of 2 left no profile, having ended before"); profileSaved(t, dir, "hung").Complete {
		t.Error("a terminated profile is marked complete")
	}
}

func TestProfileUnderSlurm(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	dir := profileSite(t)
	t.Setenv("MPICC", "mpicc.openmpi")
	t.Setenv("OMPI_MCA_pml", "ob1")
	program := profileBuild(t, dir, "mpicc.openmpi", "cases.c", "-pthread")
	profileRun(t, dir, "p", []string{"srun", "--mpi=pmix", "-N2", program, "nothing"}).want(t, 0, "2 ranks on 2 hosts")
}

// The link is so slow, and the waits so long, that no noise can move a verdict.
func TestAdviseTellsWaitingFromTalking(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Rate: "20mbit", Burst: "8k"}) {
		return
	}
	dir := profileSite(t)
	program := profileBuild(t, dir, "mpicc.openmpi", "cases.c", "-pthread")
	mpibench(t, dir, "run", "--hosts", "n1,n2", "--path", "tcp", "--probe", "latency", "--sizes", "8,256KiB", "--repeats", "1", "--iterations", "3", "--out", "eth").
		want(t, 0, "Would RDMA pay?", "CFD halo exchange")
	for what, verdict := range map[string]string{"wait": "standard", "talk": "rdma"} {
		profileRun(t, dir, what, profileLaunch("openmpi", "n1,n2", program, what)).want(t, 0)
		mpibench(t, dir, "advise", "--profile", what, "--standard", "eth", "--standard-price", "2.40", "--rdma-price", "3.60", "--format", "json").
			want(t, 0, `"verdict": "`+verdict+`"`)
	}
}

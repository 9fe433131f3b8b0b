//go:build linux

package launch_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/mpirun"
	"github.com/mpibench/mpibench/internal/launch/slurm"
)

// launcherNames are those that CI has, and any more that MPIBENCH_TEST_LAUNCHERS names.
func launcherNames(t *testing.T) []string {
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich")
	return append([]string{"ssh", "srun", "mpirun.openmpi", "mpirun.mpich"}, strings.Fields(os.Getenv("MPIBENCH_TEST_LAUNCHERS"))...)
}

// eachLauncher runs a test with a spec for each launcher, and checks that it leaves nothing running.
func eachLauncher(t *testing.T, test func(t *testing.T, spec launch.Spec)) {
	for _, name := range launcherNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Cleanup(func() { awaitNoAgents(t) })
			spec, err := launchers.Named(launch.Spec{}, name)
			if err != nil {
				t.Fatal(err)
			}
			test(t, spec)
		})
	}
}

func awaitNoAgents(t *testing.T) {
	t.Helper()
	lab.AwaitQuiet(t)
	eventually(t, "the agents to end", func() bool {
		return !slices.ContainsFunc(lab.Running(t, "launch.test"), func(line string) bool { return strings.Contains(line, " agent") })
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantHosts(t *testing.T, g *launch.Group, want ...string) {
	t.Helper()
	var got []string
	for _, link := range g.Links {
		got = append(got, ask(t, link, "host"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("ranks ran on %v, want %v", got, want)
	}
}

func TestEveryLauncherStartsRanksInOrder(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	lab.On(t, lab.Login, `echo 'echo Welcome; printf "no end of line"; echo Notice >&2' > ~/.bashrc`)
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts = []string{"n2", "n1", "n2", "n3"}
		spec.Args, spec.Env = []string{"a b", `'$(id)" !`, ""}, []string{"COLOUR=sky 'blue'"}
		spec.Ports = handshake.Ports{Low: 50000, High: 50001}
		g := started(t, spec)
		wantHosts(t, g, spec.Hosts...)
		for question, want := range map[string]string{
			"args": fmt.Sprintf("%q", spec.Args), "env COLOUR": "sky 'blue'", "child host": "n3", "env " + launch.InvitationVariable: "",
		} {
			if got := ask(t, g.Links[3], question); got != want {
				t.Errorf("%s: got %q, want %q", question, got, want)
			}
		}
		if spec.Launcher.Traits().StartsMPI && !strings.Contains(lab.On(t, "n3", "ss -Htn"), "]:5000") {
			t.Errorf("the stream is outside the port range:\n%s", lab.On(t, "n3", "ss -Htn"))
		}
	})
}

func TestMPIRanksKeepTheLaunchersExchange(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts = []string{"n1", "n2"}
		// The first group holds the nodes, so a second allocation would queue for ever.
		ranks, err := launchers.ForMPI(started(t, spec).Spec)
		if err != nil {
			t.Fatal(err)
		}
		ranks.Hosts, ranks.Args, ranks.PMI = []string{"n1", "n1", "n1", "n2"}, nil, "pmi2"
		g := started(t, ranks)
		wantHosts(t, g, ranks.Hosts...)
		question, want := "child link /proc/self/fd/$PMI_FD", "socket:"
		if ranks.Launcher == mpirun.Launcher && !strings.Contains(ranks.Program, "mpich") {
			question, want = "child env PMIX_RANK", "3"
		}
		if got := ask(t, g.Links[3], question); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
		if ranks.Launcher == mpirun.Launcher {
			ranks.Hosts, ranks.Count = nil, 3
			wantHosts(t, started(t, ranks), "login", "login", "login")
			if sockets := lab.On(t, lab.Login, "ss -Htnp | grep launch.test | grep -c 127.0.0.1"); sockets != "6" {
				t.Errorf("local ranks have %s ends on loopback, want 6", sockets)
			}
		}
	})
}

func TestDeadHostsAreNamed(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		mend := lab.Freeze(t, "n2")
		spec.Hosts, spec.Timeout = []string{"n1", "n2"}, 2*time.Second
		g := try(t, spec)
		if err := g.Links[1].Err; err == nil || !strings.Contains(err.Error(), "timed out") && !strings.Contains(err.Error(), "no answer") {
			t.Errorf("the frozen host has the error %v", err)
		}
		mend()
	})
}

func TestAbandonedLauncherLeavesNothingWaitingForAFrozenHost(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts = []string{"n1", "n2"}
		g := started(t, spec)
		defer lab.Freeze(t, "n2")()
		g.Abandon()
		eventually(t, "the launcher and its job to end", func() bool {
			return lab.On(t, lab.Login, "pgrep -x -r D,R,S 'ssh|srun' || true; squeue --noheader --states=running") == ""
		})
	})
}

func TestFirewalledPortIsToldFromADeadHost(t *testing.T) {
	lab.Need(t, "nft")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	lab.On(t, "n2", `nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }; add rule ip wall in tcp dport 50000 reject'`)
	g := try(t, launch.Spec{Launcher: slurm.Launcher, Hosts: []string{"n1", "n2"}, Ports: handshake.Ports{Low: 50000, High: 50000}})
	wantError(t, g.Links[1].Err, "login cannot reach it", "198.18.0.2:50000", "refused", "--port-range")
	if got := ask(t, g.Links[0], "host"); got != "n1" {
		t.Errorf("the open host said %q", got)
	}
	g.Close()
	awaitNoAgents(t)
}

func TestTimeInTheQueueIsNotATimeout(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 1, Slurm: true}) {
		return
	}
	const timeout = 4 * time.Second
	first := started(t, launch.Spec{Launcher: slurm.Launcher, Hosts: []string{"n1"}})
	time.AfterFunc(timeout+time.Second, first.Close)
	var stderr screen
	wantHosts(t, started(t, launch.Spec{Launcher: slurm.Launcher, Hosts: []string{"n1"}, Timeout: timeout, Stderr: &stderr}), "n1")
	if !strings.Contains(stderr.String(), "queued") {
		t.Errorf("the user was told only %q", stderr.String())
	}
}

// starter starts agents on the hosts through a launcher, says so, and waits to be killed.
func starter(ctx context.Context) error {
	spec, err := launchers.Named(launch.Spec{Hosts: os.Args[3:], Args: []string{"agent"}, Timeout: patience}, os.Args[2])
	if err != nil {
		return err
	}
	g, err := start(ctx, spec)
	if err != nil {
		return err
	}
	fmt.Println(g.Err())
	time.Sleep(patience)
	return nil
}

func TestKilledStarterLeavesNothingEvenInMidStart(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	self, _ := os.Executable()
	hideBinary(t, "n2")
	lab.SlowReceiver(t, "n2", "2mbit")
	for _, launcher := range launcherNames(t) {
		t.Run(launcher, func(t *testing.T) {
			scratch := t.TempDir()
			cmd := exec.CommandContext(t.Context(), self, "starter", launcher, "n1", "n2")
			cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var copies []string
			eventually(t, "a copy to begin", func() bool {
				copies = strings.Fields(lab.On(t, "n2", "readlink /proc/[0-9]*/fd/1 | grep -o '.*[.]part' || true"))
				return len(copies) > 0
			})
			_ = cmd.Process.Kill()
			_ = cmd.Wait() // killed
			awaitNoAgents(t)
			eventually(t, "the scripts to end", func() bool { return len(lab.Running(t, "sh", "head")) == 0 })
			if left := lab.On(t, "n2", "ls "+copies[0]+" "+scratch+"/mpibench* 2>/dev/null || true"); left != "" {
				t.Errorf("left behind: %s", left)
			}
		})
	}
}

func TestCancelledJobIsToldFromADeadProcess(t *testing.T) {
	lab.UnderEachSlurm(t, lab.Cluster{Hosts: 3}, func(t *testing.T) {
		g := started(t, launch.Spec{Launcher: slurm.Launcher, Hosts: []string{"n1", "n2", "n3"}})
		_, err := exchange(g.Links[2].Conn, "fail now")
		if err == nil || errors.As(err, new(*launch.LauncherError)) {
			t.Errorf("a process that died gave %v", err)
		}
		lab.On(t, lab.Login, "scancel --name mpibench")
		for _, link := range g.Links[:2] {
			if _, err := io.ReadAll(link.Conn); !errors.As(err, new(*launch.LauncherError)) {
				t.Errorf("%s in a cancelled job gave %v", link.Host, err)
			}
		}
	})
}

func TestLauncherThatStartsNothingIsNoHostsFault(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts, spec.LauncherArgs, spec.Timeout, spec.Stderr = []string{"n1", "n2"}, []string{"--no-such-option"}, patience, t.Output()
		if _, err := start(t.Context(), spec); !errors.As(err, new(*launch.LauncherError)) {
			t.Errorf("got %v, want a launch.LauncherError", err)
		}
	})
}

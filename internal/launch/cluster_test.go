//go:build linux

package launch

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
)

// launchers are those that CI has, and any more that MPIBENCH_TEST_LAUNCHERS names.
func launchers(t *testing.T) []string {
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich")
	return append([]string{"ssh", "srun", "mpirun.openmpi", "mpirun.mpich"}, strings.Fields(os.Getenv("MPIBENCH_TEST_LAUNCHERS"))...)
}

// eachLauncher runs a test with a spec for each launcher, and checks that it leaves nothing running.
func eachLauncher(t *testing.T, test func(t *testing.T, spec Spec)) {
	for _, name := range launchers(t) {
		t.Run(name, func(t *testing.T) {
			t.Cleanup(func() { awaitNoAgents(t) })
			spec, err := Spec{}.WithLauncher(name)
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

func wantHosts(t *testing.T, g *Group, want ...string) {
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
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts = []string{"n2", "n1", "n2", "n3"}
		spec.Args, spec.Env = []string{"a b", `'$(id)" !`, ""}, []string{"COLOUR=sky 'blue'"}
		spec.Ports = handshake.Ports{Low: 50000, High: 50001}
		g := started(t, spec)
		wantHosts(t, g, spec.Hosts...)
		for question, want := range map[string]string{
			"args": fmt.Sprintf("%q", spec.Args), "env COLOUR": "sky 'blue'", "child host": "n3", "env " + invitationVariable: "",
		} {
			if got := ask(t, g.Links[3], question); got != want {
				t.Errorf("%s: got %q, want %q", question, got, want)
			}
		}
		if spec.Launcher != SSH && !strings.Contains(lab.On(t, "n3", "ss -Htn"), "]:5000") {
			t.Errorf("the stream is outside the port range:\n%s", lab.On(t, "n3", "ss -Htn"))
		}
	})
}

func TestMPIRanksKeepTheLaunchersExchange(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts = []string{"n1", "n2"}
		// The first group holds the nodes, so a second allocation would queue for ever.
		ranks, err := started(t, spec).Spec.ForMPI()
		if err != nil {
			t.Fatal(err)
		}
		ranks.Hosts, ranks.Args, ranks.PMI = []string{"n1", "n1", "n1", "n2"}, nil, "pmi2"
		g := started(t, ranks)
		wantHosts(t, g, ranks.Hosts...)
		question, want := "child link /proc/self/fd/$PMI_FD", "socket:"
		if ranks.Family == OpenMPI {
			question, want = "child env PMIX_RANK", "3"
		}
		if got := ask(t, g.Links[3], question); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
		if ranks.Launcher == Mpirun {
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
	eachLauncher(t, func(t *testing.T, spec Spec) {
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
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts = []string{"n1", "n2"}
		g := started(t, spec)
		defer lab.Freeze(t, "n2")()
		g.Abandon()
		eventually(t, "the launcher and its job to end", func() bool {
			return lab.On(t, lab.Login, "pgrep -x -r D,R,S 'ssh|srun' || true; squeue --noheader --states=running") == ""
		})
	})
}

// An abandoned launcher may still have something to say, such as which signal killed a rank.
func TestAbandonedLauncherMayEndByItself(t *testing.T) {
	var stderr screen
	c, err := spawn(command{argv: []string{"sh", "-c", "sleep 0.1; echo last words >&2"}, collective: true, grace: patience}, &stderr)
	if err != nil {
		t.Fatal(err)
	}
	(&Group{children: []*child{c}}).Abandon()
	if got := stderr.String(); got != "last words\n" {
		t.Errorf("the user was told %q", got)
	}
}

func TestFirewalledPortIsToldFromADeadHost(t *testing.T) {
	lab.Need(t, "nft")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	lab.On(t, "n2", `nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }; add rule ip wall in tcp dport 50000 reject'`)
	g := try(t, Spec{Launcher: Srun, Hosts: []string{"n1", "n2"}, Ports: handshake.Ports{Low: 50000, High: 50000}})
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
	first := started(t, Spec{Launcher: Srun, Hosts: []string{"n1"}})
	time.AfterFunc(timeout+time.Second, first.Close)
	var stderr screen
	wantHosts(t, started(t, Spec{Launcher: Srun, Hosts: []string{"n1"}, Timeout: timeout, Stderr: &stderr}), "n1")
	if !strings.Contains(stderr.String(), "queued") {
		t.Errorf("the user was told only %q", stderr.String())
	}
}

// starter starts agents on the hosts through a launcher, says so, and waits to be killed.
func starter(ctx context.Context) error {
	spec, err := Spec{Hosts: os.Args[3:], Args: []string{"agent"}, Timeout: patience}.WithLauncher(os.Args[2])
	if err != nil {
		return err
	}
	g, err := Start(ctx, spec)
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
	for _, launcher := range launchers(t) {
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
		g := started(t, Spec{Launcher: Srun, Hosts: []string{"n1", "n2", "n3"}})
		_, err := exchange(g.Links[2].Conn, "fail now")
		if err == nil || errors.As(err, new(*LauncherError)) {
			t.Errorf("a process that died gave %v", err)
		}
		lab.On(t, lab.Login, "scancel --name mpibench")
		for _, link := range g.Links[:2] {
			if _, err := io.ReadAll(link.Conn); !errors.As(err, new(*LauncherError)) {
				t.Errorf("%s in a cancelled job gave %v", link.Host, err)
			}
		}
	})
}

func TestLauncherThatStartsNothingIsNoHostsFault(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts, spec.LauncherArgs, spec.Timeout, spec.Stderr = []string{"n1", "n2"}, []string{"--no-such-option"}, patience, t.Output()
		if _, err := Start(t.Context(), spec); !errors.As(err, new(*LauncherError)) {
			t.Errorf("got %v, want a LauncherError", err)
		}
	})
}

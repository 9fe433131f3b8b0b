//go:build linux

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// hideBinary covers this binary's folder on a host.
func hideBinary(t *testing.T, host string) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	lab.On(t, host, "mount -t tmpfs empty "+filepath.Dir(self))
}

func TestHostsThatLackThisBuildGetACopy(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	self, _ := os.Executable()
	hideBinary(t, "n2")
	lab.On(t, "n3", "mount --bind /bin/true "+self) // another build at the same path
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts = []string{"n1", "n2", "n2", "n3"}
		g := started(t, spec)
		wantHosts(t, g, spec.Hosts...)
		for i, link := range g.Links {
			path := strings.TrimSuffix(ask(t, link, "link /proc/self/exe"), " (deleted)")
			if (path == self) != (i == 0) {
				t.Errorf("%s runs %s", link.Host, path)
			} else if i > 0 {
				eventually(t, "the removal of "+path, func() bool { return exec.Command("on", link.Host, "test", "-e", path).Run() != nil })
			}
			if got := ask(t, link, "child host"); got != link.Host {
				t.Errorf("a child of a removed copy ran on %q", got)
			}
		}
	})
}

func TestHostsThatCannotRunTheBinarySayWhy(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	lab.On(t, "n2", `printf '#!/bin/sh\n[ "$1" = -sm ] && echo Linux riscv64 || hostname\n' >/var/tmp/uname
		chmod +x /var/tmp/uname; mount --bind /var/tmp/uname /usr/bin/uname`)
	hideBinary(t, "n3")
	lab.On(t, "n3", `for folder in /tmp /var/tmp ~; do mount --rbind $folder $folder; mount -o remount,bind,noexec $folder; done`)
	eachLauncher(t, func(t *testing.T, spec Spec) {
		spec.Hosts = []string{"n1", "n2", "n3"}
		g := try(t, spec)
		if got := ask(t, g.Links[0], "host"); got != "n1" {
			t.Errorf("the sound host said %q", got)
		}
		wantError(t, g.Links[1].Err, "architecture is Linux riscv64")
		wantError(t, g.Links[2].Err, "noexec", "/var/tmp")
	})
}

func TestDeadHostsAreNamed(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	eachLauncher(t, func(t *testing.T, spec Spec) {
		defer lab.Freeze(t, "n2")()
		spec.Hosts, spec.Timeout = []string{"n1", "n2", "n3"}, 3*time.Second
		g := try(t, spec)
		t.Log(g.Err())
		if err := g.Links[1].Err; err == nil || !strings.Contains(err.Error(), "timed out") && !strings.Contains(err.Error(), "no answer") {
			t.Errorf("the frozen host has the error %v", err)
		}
		g.Close()
	})
}

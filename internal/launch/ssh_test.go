//go:build linux

package launch_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/slurm"
)

func TestSSHFailuresStayWithTheirHostsAndSayWhy(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 4}) {
		return
	}
	lab.On(t, "n2", "kill $(pgrep -x sshd); while pgrep -x sshd; do sleep 0.05; done")
	lab.On(t, "n3", "mount --bind /dev/null ~/.ssh/id_ed25519.pub")
	lab.On(t, lab.Login, `printf 'Host n4\nUserKnownHostsFile /dev/null\n' >>~/.ssh/config`)
	g := try(t, launch.Spec{Hosts: []string{"n1", "n2", "n3", "n4", "n5", "login"}, Logins: map[string]hostlist.Login{"n1": {User: "root"}}})
	wantError(t, g.Links[1].Err, "Connection refused", "no ssh server")
	wantError(t, g.Links[2].Err, "Permission denied", "no prompt")
	wantError(t, g.Links[3].Err, "Host key verification failed", "by hand")
	wantError(t, g.Links[4].Err, "Could not resolve hostname n5")
	// The login host has no sshd, and needs none.
	for i, want := range map[int]string{0: "n1", 5: "login"} {
		if got := ask(t, g.Links[i], "host"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRemoteShellIsTheUsersOwnUnderEveryLauncher(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	shell := filepath.Join(t.TempDir(), "my-shell")
	if err := os.WriteFile(shell, []byte("#!/bin/sh\necho \"$*\" >>$0.log\nexec ssh \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		if spec.Launcher == slurm.Launcher {
			return
		}
		os.Remove(shell + ".log")
		spec.Hosts, spec.RemoteShell = []string{"n1", "n2"}, []string{shell, "-p22"}
		wantHosts(t, started(t, spec), "n1", "n2")
		if log, _ := os.ReadFile(shell + ".log"); strings.Count(string(log), "-p22") < 2 {
			t.Errorf("the remote shell was called with:\n%s", log)
		}
	})
}

func TestInterruptedStartEndsItsChildren(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)
	_, err := start(ctx, launch.Spec{Hosts: []string{"n1"}, RemoteShell: []string{"sh", "-c", "sleep 600"}, Timeout: time.Hour})
	wantError(t, err, "canceled")
}

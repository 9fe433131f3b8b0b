//go:build linux

package launch

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/lab"
)

func TestSSHFailuresStayWithTheirHostsAndSayWhy(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 4}) {
		return
	}
	lab.On(t, "n2", "kill $(pgrep -x sshd); while pgrep -x sshd; do sleep 0.05; done")
	lab.On(t, "n3", "mount --bind /dev/null ~/.ssh/id_ed25519.pub")
	lab.On(t, lab.Login, `printf 'Host n4\nUserKnownHostsFile /dev/null\n' >>~/.ssh/config`)
	g := try(t, Spec{Hosts: []string{"n1", "n2", "n3", "n4", "n5", "login"}, Logins: map[string]hostlist.Login{"n1": {User: "root"}}})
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
	eachLauncher(t, func(t *testing.T, spec Spec) {
		if spec.Launcher == Srun {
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
	_, err := Start(ctx, Spec{Hosts: []string{"n1"}, RemoteShell: []string{"sh", "-c", "sleep 600"}, Timeout: time.Hour})
	wantError(t, err, "canceled")
}

func TestMarkerIsFoundAfterAnyBanner(t *testing.T) {
	for _, banner := range []string{"", "Welcome\r\n", "no end of line", strings.Repeat("x", 4090), "\x1b[1m\x00\xff", marker + "\n"} {
		var stream strings.Builder
		stream.WriteString(banner)
		_ = say(&stream, sayReady, "now")
		r := bufio.NewReader(strings.NewReader(stream.String() + "rest"))
		said, err := hear(r, io.Discard)
		if rest, _ := io.ReadAll(r); err != nil || !slices.Equal(said, []string{sayReady, "now"}) || string(rest) != "rest" {
			t.Errorf("after %.20q: heard %q (%v), leaving %q", banner, said, err, rest)
		}
	}
}

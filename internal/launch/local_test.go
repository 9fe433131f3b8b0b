//go:build linux

package launch_test

import (
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch"
)

func TestLocalProcessGetsItsArgumentsAndAPrivateStream(t *testing.T) {
	var stderr screen
	g := started(t, launch.Spec{Args: []string{"a b"}, Env: []string{"COLOUR=blue"}, Stderr: &stderr})
	for question, want := range map[string]string{
		"args": `["a b"]`, "env COLOUR": "blue", "print stray": "stray", "link /proc/self/fd/0": "/dev/null", "child env COLOUR": "blue",
	} {
		if got := ask(t, g.Links[0], question); got != want {
			t.Errorf("%s: got %q, want %q", question, got, want)
		}
	}
	if group, _ := syscall.Getpgid(g.Children()[0].Pid); group == syscall.Getpgrp() {
		t.Error("the child shares our process group, so Ctrl-C would reach it before we saved")
	}
	g.Close()
	if got := stderr.String(); got != "stray\n" {
		t.Errorf("stderr got %q, want what the child printed", got)
	}
}

func TestStreamSaysHowItsProcessDied(t *testing.T) {
	g := started(t, launch.Spec{})
	_, err := exchange(g.Links[0].Conn, "fail out of cheese")
	wantError(t, err, "exit status 3", "out of cheese")
}

func TestCloseEndsAProcessThatIgnoresItsStream(t *testing.T) {
	g := started(t, launch.Spec{Count: 2, Stderr: io.Discard})
	fmt.Fprintln(g.Links[0].Conn, "hang")
	if err := syscall.Kill(g.Children()[1].Pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	g.Close()
	for _, c := range g.Children() {
		if !c.EndsWithin(patience / 2) {
			t.Errorf("process %d outlived Close", c.Pid)
		}
	}
}

func TestStartRefusesANameThatCouldBeAnOption(t *testing.T) {
	for _, spec := range []launch.Spec{
		{Hosts: []string{"-oProxyCommand=x"}},
		{Hosts: []string{"n1;id"}},
		{Hosts: []string{"n1"}, Logins: map[string]hostlist.Login{"n1": {User: "-F"}}},
	} {
		spec.RemoteShell = []string{"false"}
		if _, err := start(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "is not a") {
			t.Errorf("%v: got %v, want a refusal", spec.Hosts, err)
		}
	}
}

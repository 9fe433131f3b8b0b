//go:build linux

package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
)

// wineLab runs a command on a host with Wine. The benchmark starts at the top of the checkout.
const wineLab = "internal/lab/wine"

// wine holds the Windows build, under Wine, to the Linux build.
func (b bench) wine() rounds.Group {
	const startUp = 400 * time.Millisecond
	command := []string{wineLab, "wine", filepath.Join(*programs, "mpibench.exe")}
	windows := b.run("shm, Windows build under Wine", command, smallLatency, startUp, "--path", "shm")
	linux := b.mpibench("shm, Linux build", smallLatency, library{}, "--path", "shm")
	group := versus("shm-wine", smallLatency, rounds.Target{AtMost: 1.5}, windows, linux)
	if exec.Command(wineLab, "--installed").Run() != nil {
		group.Lacks = errors.New("it needs Wine, and " + wineLab + " --install to have been run")
	}
	return group
}

//go:build linux

package launch_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/stage"
)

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
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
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

func TestEveryComponentOfAHeterogeneousJobGetsACopy(t *testing.T) {
	lab.UnderEachSlurm(t, lab.Cluster{Hosts: 2}, func(t *testing.T) {
		hideBinary(t, "n1")
		hideBinary(t, "n2")
		job := lab.On(t, lab.Login, "salloc -Q --no-shell -N1 : -N1 && squeue --noheader --format=%A | sort -n | head -1")
		lab.InJob(t, "SLURM_CONF="+os.Getenv("SLURM_CONF")+" SLURM_JOB_ID="+job+
			" SLURM_HET_SIZE=2 SLURM_JOB_NODELIST_HET_GROUP_0=n1 SLURM_JOB_NODELIST_HET_GROUP_1=n2")
		wantHosts(t, started(t, launch.Spec{Hosts: []string{"n2", "n1", "n2"}}), "n2", "n1", "n2")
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
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts = []string{"n1", "n2", "n3"}
		g := try(t, spec)
		if got := ask(t, g.Links[0], "host"); got != "n1" {
			t.Errorf("the sound host said %q", got)
		}
		wantError(t, g.Links[1].Err, "architecture is Linux riscv64")
		wantError(t, g.Links[2].Err, "noexec", "/var/tmp")
	})
}

// The program here asks for a version of the C library that no host has, so the real loader refuses it.
func TestOlderCLibraryIsExplained(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 1, Slurm: true}) {
		return
	}
	program, err := os.ReadFile("/bin/true")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "mpibench")
	if err := os.WriteFile(path, bytes.ReplaceAll(program, []byte("GLIBC_2."), []byte("GLIBC_9.")), 0o755); err != nil {
		t.Fatal(err)
	}
	stage.Own = func() (*stage.Binary, error) { return stage.Open(path) }
	eachLauncher(t, func(t *testing.T, spec launch.Spec) {
		spec.Hosts = []string{"n1"}
		wantError(t, try(t, spec).Err(), "n1: ", "GLIBC_9.", "C library is older", "CGO_ENABLED=0")
	})
}

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// offspring returns the command line of each live descendant of a process.
func offspring(parent int) map[int]string {
	found := map[int]string{}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if state, itsParent := processState(pid); itsParent == parent && state != "Z" {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			found[pid] = strings.TrimSpace(strings.ReplaceAll(string(line), "\x00", " "))
			maps.Copy(found, offspring(pid))
		}
	}
	return found
}

// processState is "Z" for a process that has ended, whether or not it has been reaped.
func processState(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if _, err := fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent); err != nil {
		return "Z", 0
	}
	return state, parent
}

func TestRunEndsCleanlyOnEveryFault(t *testing.T) {
	const coordinator, agent, rank1 = "", " agent", " worker 1"
	for name, c := range map[string]struct {
		path, victim string
		signal       syscall.Signal
		code         int
		says         []string
	}{
		"rank killed on shm":     {"shm", rank1, syscall.SIGKILL, 2, []string{"rank 1 on", "was killed by SIGKILL"}},
		"rank killed on tcp":     {"tcp", rank1, syscall.SIGKILL, 2, []string{"rank 1 on", "was killed by SIGKILL"}},
		"rank frozen on shm":     {"shm", rank1, syscall.SIGSTOP, 2, []string{"rank 1 on", "is frozen"}},
		"rank frozen on tcp":     {"tcp", rank1, syscall.SIGSTOP, 2, []string{"rank 1 on", "is frozen"}},
		"agent killed":           {"shm", agent, syscall.SIGKILL, 2, []string{"was killed"}},
		"agent frozen":           {"shm", agent, syscall.SIGSTOP, 2, []string{"stopped answering"}},
		"interrupted":            {"shm", coordinator, syscall.SIGINT, 130, []string{"interrupted"}},
		"terminated":             {"tcp", coordinator, syscall.SIGTERM, 143, []string{"terminated"}},
		"the coordinator killed": {"shm", coordinator, syscall.SIGKILL, -1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			p := start(t, dir, lab.Binary(t), strings.Fields("run --probe latency --sizes 1:400:+1 --repeats 1 --budget 200s --timeout 4s --wait block --out out --path "+c.path)...)
			awaitPoint(t, dir, "out")
			family, victim := offspring(p.Process.Pid), p.Process.Pid
			for pid, line := range family {
				if c.victim != coordinator && strings.HasSuffix(line, c.victim) {
					victim = pid
				}
			}
			if len(family) != 3 {
				t.Fatalf("want an agent and two workers, got %v", family)
			}
			if err := syscall.Kill(victim, c.signal); err != nil {
				t.Fatal(err)
			}
			p.wait().want(t, c.code, c.says...)
			if r := saved(t, dir, "out"); r.Complete || len(r.Points) == 0 || r.StopReason == "" && c.code > 0 {
				t.Errorf("complete %v with %d points, stopped by %q", r.Complete, len(r.Points), r.StopReason)
			}
			for pid, line := range family {
				await(t, line+" to end", func() bool {
					state, _ := processState(pid)
					return state == "Z"
				})
			}
		})
	}
}

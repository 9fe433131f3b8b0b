//go:build cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func TestPerftestScriptFillsItsTable(t *testing.T) {
	lab.Need(t, "ib_write_bw")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	// perftest needs the rest of the real libibverbs, so a copy is kept, and the stand-in is loaded before it.
	dir := t.TempDir()
	start(t, dir, "sh", "-c", `cp "$(cc -print-file-name=libibverbs.so.1)" .`).wait().want(t, 0)
	folder := lab.GiveAdapters(t, lab.Adapters["ndr"], "n1", "n2")
	wrapper := fmt.Sprintf("#!/bin/sh\nLD_LIBRARY_PATH=%s LD_PRELOAD=%s/libibverbs.so.1 exec \"${0##*/}\" \"$@\"\n",
		dir, folder)
	// The stand-in has no large SENDs, so those programs are missing, and their rows must say so.
	for _, program := range []string{"ib_write_lat", "ib_read_lat", "ib_write_bw", "ib_read_bw"} {
		if err := os.WriteFile(filepath.Join(dir, program), []byte(wrapper), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Dir(lab.Binary(t))+":"+os.Getenv("PATH"))
	table := start(t, dir, lab.Source("packaging/mpibench-perftest"), "-n", "10", "-s", "65536", "-p", dir, "n1", "n2",
		"--use_old_post_send").wait().want(t, 1, "standin0:1, InfiniBand, path MTU 4096, 400 Gb/sec").stdout
	for pattern, want := range map[string]int{
		`\| ib_(write|read)_\w+ \|[^|]+\|[^|]+(\| [\d.e+-]+ ){3}\|`: 4,
		`\| ib_send_\w+ \|[^|]+\|[^|]+\| [\d.e+-]+ \| failed \|`:    2,
	} {
		if got := len(regexp.MustCompile(pattern).FindAllString(table, -1)); got != want {
			t.Errorf("%d rows match %s, want %d, in:\n%s", got, pattern, want, table)
		}
	}
}

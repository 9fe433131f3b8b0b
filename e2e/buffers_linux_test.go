package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestRewrittenBuffersAreSavedAndNeverComparedWithReusedOnes(t *testing.T) {
	dir := t.TempDir()
	const run = "run --repeats 1 --budget 300ms --path shm,tcp --probe latency,bandwidth,allreduce --sizes 8,16KiB "
	mpibench(t, dir, strings.Fields(run+"--out reused")...).want(t, 0)
	mpibench(t, dir, strings.Fields(run+"--out fresh --buffers rewritten")...).want(t, 0, "rewritten buffers")
	fresh := saved(t, dir, "fresh")
	if slices.ContainsFunc(fresh.Points, func(p results.Point) bool { return p.Buffers != results.BuffersRewritten }) {
		t.Errorf("some points have reused buffers: %+v", fresh.Points)
	}
	mpibench(t, dir, "compare", "reused", "fresh").want(t, 2, "rewritten buffers")
}

func TestNoPathAsksForHugePages(t *testing.T) {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	unasked := strings.Contains(string(mode), "[always]")
	for _, launch := range runHere(t, "--path shm,tcp --probe latency --sizes 1MiB").Launches {
		for _, rank := range launch.Ranks {
			if rank.PageSize == 0 || rank.PageSize != os.Getpagesize() && !unasked {
				t.Errorf("%s had pages of %d bytes", launch.Path, rank.PageSize)
			}
		}
	}
}

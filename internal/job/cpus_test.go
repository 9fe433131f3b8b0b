package job

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/cluster"
)

func TestAssignCPUs(t *testing.T) {
	on := func(host, kernel string, cpus ...int) cpuClaim {
		return cpuClaim{host: host, machine: cluster.Machine{Kernel: kernel, CPUs: cpus}}
	}
	a, large := on("a", "1", 4, 5, 6, 7), on("a", "1", 0, 1, 2, 3, 4, 5)
	nearAdapter, limited := a, a
	nearAdapter.near, limited.machine.Quota = []int{0, 6, 7}, 1.5
	for name, c := range map[string]struct {
		claims  []cpuClaim
		streams int
		wanted  []int
		cpus    [][]int
		crowded string
	}{
		"within the allowed CPUs": {claims: []cpuClaim{a, a}, cpus: [][]int{{4}, {5}}},
		"a CPU for each stream":   {claims: []cpuClaim{a, a}, streams: 2, cpus: [][]int{{4, 5}, {6, 7}}},
		"separate machines":       {claims: []cpuClaim{a, on("b", "2", 4, 5)}, cpus: [][]int{{4}, {4}}},
		"containers of a machine": {claims: []cpuClaim{a, on("b", "1", 4, 5)}, cpus: [][]int{{4}, {5}}},
		"bound by a launcher":     {claims: []cpuClaim{on("a", "1", 3), on("a", "1", 1)}, cpus: [][]int{{3}, {1}}},
		"near the adapter":        {claims: []cpuClaim{nearAdapter, nearAdapter, nearAdapter}, cpus: [][]int{{6}, {7}, {4}}},
		"off CPU 0":               {claims: []cpuClaim{large, large}, cpus: [][]int{{1}, {2}}},
		"alone and off CPU 0":     {claims: []cpuClaim{on("a", "1", 0, 1)}, cpus: [][]int{{1}}},
		"no core to spare":        {claims: []cpuClaim{large, large, large}, cpus: [][]int{{0}, {1}, {2}}},
		"chosen by the user":      {claims: []cpuClaim{a, a}, wanted: []int{7, 5}, cpus: [][]int{{7}, {5}}},
		"one chosen for two":      {claims: []cpuClaim{a, a}, wanted: []int{7}, cpus: [][]int{{7}, {7}}, crowded: "2 ranks share 1 CPU on a"},
		"too few":                 {claims: []cpuClaim{a, a}, streams: 3, cpus: [][]int{nil, nil}, crowded: "2 ranks of 3 streams share 4 CPUs on a"},
		"over the quota":          {claims: []cpuClaim{limited, limited}, cpus: [][]int{{4}, {5}}, crowded: "2 ranks share a cgroup quota of 1.5 CPUs on a"},
	} {
		got, err := assignCPUs(c.claims, max(c.streams, 1), c.wanted)
		if err != nil || got.crowded != c.crowded || !cmp.Equal(got.cpus, c.cpus) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := assignCPUs([]cpuClaim{a}, 1, []int{0}); err == nil || !strings.Contains(err.Error(), "--cpus: CPU 0") {
		t.Errorf("a CPU that is not allowed gave %v", err)
	}
}

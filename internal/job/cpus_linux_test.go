package job

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAssignCPUs(t *testing.T) {
	on := func(host, kernel string, cpus ...int) seat {
		return seat{host: host, machine: machine{Kernel: kernel, CPUs: cpus}}
	}
	a := on("a", "1", 4, 5, 6, 7)
	nearAdapter, limited := a, a
	nearAdapter.near, limited.machine.Quota = []int{0, 6, 7}, 1.5
	for name, c := range map[string]struct {
		seats   []seat
		streams int
		wanted  []int
		cpus    [][]int
		crowded string
	}{
		"within the allowed CPUs": {seats: []seat{a, a}, cpus: [][]int{{4}, {5}}},
		"a CPU for each stream":   {seats: []seat{a, a}, streams: 2, cpus: [][]int{{4, 5}, {6, 7}}},
		"separate machines":       {seats: []seat{a, on("b", "2", 4, 5)}, cpus: [][]int{{4}, {4}}},
		"containers of a machine": {seats: []seat{a, on("b", "1", 4, 5)}, cpus: [][]int{{4}, {5}}},
		"bound by a launcher":     {seats: []seat{on("a", "1", 3), on("a", "1", 1)}, cpus: [][]int{{3}, {1}}},
		"near the adapter":        {seats: []seat{nearAdapter, nearAdapter, nearAdapter}, cpus: [][]int{{6}, {7}, {4}}},
		"chosen by the user":      {seats: []seat{a, a}, wanted: []int{7, 5}, cpus: [][]int{{7}, {5}}},
		"one chosen for two":      {seats: []seat{a, a}, wanted: []int{7}, cpus: [][]int{{7}, {7}}, crowded: "2 ranks share 1 CPU on a"},
		"too few":                 {seats: []seat{a, a}, streams: 3, cpus: [][]int{nil, nil}, crowded: "2 ranks of 3 streams share 4 CPUs on a"},
		"over the quota":          {seats: []seat{limited, limited}, cpus: [][]int{{4}, {5}}, crowded: "2 ranks share a cgroup quota of 1.5 CPUs on a"},
	} {
		got, err := assignCPUs(c.seats, max(c.streams, 1), c.wanted)
		if err != nil || got.crowded != c.crowded || !cmp.Equal(got.cpus, c.cpus) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if _, err := assignCPUs([]seat{a}, 1, []int{0}); err == nil || !strings.Contains(err.Error(), "--cpus: CPU 0") {
		t.Errorf("a CPU that is not allowed gave %v", err)
	}
}

func TestCgroupLimits(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"job/cpu.max": "150000 100000\n", "job/memory.max": "max\n", "job/step/cpu.max": "max 100000\n", "job/step/memory.max": "1048576\n",
		"cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		"cpu,cpuacct/pod/cpu.cfs_quota_us": "50000\n", "cpu,cpuacct/pod/cpu.cfs_period_us": "100000\n",
		"memory/memory.limit_in_bytes": "9223372036854771712\n",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for membership, want := range map[string]machine{
		"0::/job/step\n":                      {Quota: 1.5, Memory: 1 << 20},
		"4:memory:/pod\n2:cpu,cpuacct:/pod\n": {Quota: 0.5},
		"2:cpu,cpuacct:/\n0::/\n":             {},
	} {
		if cpus, memory := cgroupLimits(root, membership); cpus != want.Quota || memory != want.Memory {
			t.Errorf("%q: got %v CPUs and %d bytes", membership, cpus, memory)
		}
	}
}

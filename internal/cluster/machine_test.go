//go:build !windows

package cluster

import (
	"os"
	"path/filepath"
	"testing"
)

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
	for membership, want := range map[string]Machine{
		"0::/job/step\n":                      {Quota: 1.5, Memory: 1 << 20},
		"4:memory:/pod\n2:cpu,cpuacct:/pod\n": {Quota: 0.5},
		"2:cpu,cpuacct:/\n0::/\n":             {},
	} {
		if cpus, memory := cgroupLimits(root, membership); cpus != want.Quota || memory != want.Memory {
			t.Errorf("%q: got %v CPUs and %d bytes", membership, cpus, memory)
		}
	}
}

//go:build !windows

package cluster

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// askSystem fills in the identities and the limits.
func (m *Machine) askSystem() {
	m.Kernel = cmp.Or(readLine("/proc/sys/kernel/random/boot_id"), m.Hostname)
	network, _ := os.Readlink("/proc/self/ns/net")
	m.Host = strings.Join([]string{m.Hostname, m.Kernel, network}, " ")
	m.Quota, m.Memory = cgroupLimits("/sys/fs/cgroup", readLine("/proc/self/cgroup"))
	_, line, _ := strings.Cut(readLine("/proc/meminfo"), "MemAvailable:")
	var kibibytes int64
	_, _ = fmt.Sscan(line, &kibibytes)
	m.Memory = tighter(m.Memory, kibibytes<<10)
}

// coreOf returns a name that the CPUs of one core share.
func coreOf(cpu int) string {
	return readLine(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
}

// readLine returns a small file's text, or nothing.
func readLine(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	return strings.TrimSpace(string(text))
}

// cgroupLimits finds the tightest limits on a process's cgroups and their parents, in either version.
func cgroupLimits(root, membership string) (cpus float64, memory int64) {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		for group := filepath.Clean("/" + fields[2]); ; group = filepath.Dir(group) {
			read := func(name string) string { return readLine(root, fields[1], group, name) }
			var quota, period float64
			limits := read("cpu.max") + " " + read("cpu.cfs_quota_us") + " " + read("cpu.cfs_period_us")
			if n, _ := fmt.Sscan(limits, &quota, &period); n == 2 {
				cpus = tighter(cpus, quota/period)
			}
			var limit int64
			_, _ = fmt.Sscan(read("memory.max")+read("memory.limit_in_bytes"), &limit)
			if limit < math.MaxInt64/2 {
				memory = tighter(memory, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return cpus, memory
}

// tighter returns the lower of two limits, where one that is not positive is none.
func tighter[T int64 | float64](a, b T) T {
	if b <= 0 || a > 0 && a < b {
		return a
	}
	return b
}

package cluster

import (
	"cmp"
	"os"
	"slices"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// Machine is what an agent's children may use.
type Machine struct {
	Hostname string
	// Kernel is shared by containers that compete for the same CPUs. Host is shared by processes that can share memory.
	Kernel, Host string
	// CPUs are those allowed, with the first thread of every core before any second one.
	CPUs []int
	// Quota is how many CPUs' time the cgroup grants, and Memory how many bytes are free to use.
	// Each is 0 for no known limit.
	Quota  float64
	Memory int64
}

func readMachine() Machine {
	m := Machine{CPUs: allowedCPUs()}
	m.Hostname, _ = os.Hostname()
	m.askSystem()
	return m
}

func allowedCPUs() []int {
	cpus := sys.AllowedCPUs()
	thread, seen := map[int]int{}, map[string]int{}
	for _, cpu := range cpus {
		core := coreOf(cpu)
		thread[cpu] = seen[core]
		seen[core]++
	}
	slices.SortStableFunc(cpus, func(a, b int) int { return cmp.Compare(thread[a], thread[b]) })
	return cpus
}

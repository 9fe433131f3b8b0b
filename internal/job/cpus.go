package job

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/cluster"
)

// cpuClaim is what one rank may choose its CPUs from.
type cpuClaim struct {
	host    string
	machine cluster.Machine
	// near lists the CPUs beside the rank's adapter.
	near []int
}

// assignment is where a launch's ranks run.
type assignment struct {
	// cpus has, for each rank, a CPU for each stream. It is empty for a rank that is not pinned.
	cpus [][]int
	// crowded says where threads outnumber CPUs, if they do.
	crowded string
}

// assignCPUs gives each thread a CPU of its own, among those wanted if any are. Where a machine has too few,
// its ranks are left to the scheduler, which knows which of them are busy, unless the user chose the CPUs.
func assignCPUs(claims []cpuClaim, streams int, wanted []int) (assignment, error) {
	s := assignment{cpus: make([][]int, len(claims))}
	byKernel := map[string][]int{}
	for rank, claim := range claims {
		byKernel[claim.machine.Kernel] = append(byKernel[claim.machine.Kernel], rank)
	}
	for first, claim := range claims {
		ranks := byKernel[claim.machine.Kernel]
		if ranks[0] != first {
			continue
		}
		load := map[int]int{}
		for _, rank := range ranks {
			choices, err := claims[rank].choices(wanted, claims[rank].hasSpareCore(len(ranks)*streams))
			if err != nil {
				return s, err
			}
			for i := 0; i < streams && len(choices) > 0; i++ {
				cpu := slices.MinFunc(choices, func(a, b int) int { return load[a] - load[b] })
				load[cpu]++
				s.cpus[rank] = append(s.cpus[rank], cpu)
			}
		}
		if crowded := claims[first].crowding(ranks, claims, streams, len(load)); crowded != "" {
			s.crowded = crowded
		}
		if len(ranks)*streams > len(load) && len(wanted) == 0 {
			for _, rank := range ranks {
				s.cpus[rank] = nil
			}
		}
	}
	return s, nil
}

// choices lists the CPUs that a rank may have, best first. With a core to spare it leaves out CPU 0, which takes
// most of the kernel's own work.
func (s cpuClaim) choices(wanted []int, spare bool) ([]int, error) {
	allowed := s.machine.CPUs
	for _, cpu := range wanted {
		if !slices.Contains(allowed, cpu) {
			return nil, fmt.Errorf("--cpus: CPU %d is not among those allowed on %s, which are %v", cpu, s.host,
				slices.Sorted(slices.Values(allowed)))
		}
	}
	if len(wanted) > 0 {
		return wanted, nil
	}
	far := func(cpu int) bool { return !slices.Contains(s.near, cpu) }
	if spare && len(allowed) > 0 && allowed[0] == 0 {
		allowed = allowed[1:]
	}
	return append(slices.DeleteFunc(slices.Clone(allowed), far), allowed...), nil
}

// hasSpareCore reports whether so many threads can have a core each without CPU 0, and stay beside the adapter.
// Any two CPUs may be one core, so it asks for twice as many.
func (s cpuClaim) hasSpareCore(threads int) bool {
	usable := s.machine.CPUs
	if slices.Contains(s.near, 0) {
		usable = slices.DeleteFunc(slices.Clone(usable), func(cpu int) bool { return !slices.Contains(s.near, cpu) })
	}
	return len(usable) > 2*threads || threads == 1 && len(usable) > 1
}

// crowding describes a machine whose ranks have too few CPUs, or too small a quota.
func (s cpuClaim) crowding(ranks []int, claims []cpuClaim, streams, cpus int) string {
	who := func(n int) string {
		if streams > 1 {
			return fmt.Sprintf("%s of %d streams", units.Count(n, "rank"), streams)
		}
		return units.Count(n, "rank")
	}
	if cpus > 0 && len(ranks)*streams > cpus {
		return fmt.Sprintf("%s share %s on %s", who(len(ranks)), units.Count(cpus, "CPU"), s.host)
	}
	onHost := map[string]int{}
	for _, rank := range ranks {
		onHost[claims[rank].host]++
	}
	for _, rank := range ranks {
		if s := claims[rank]; s.machine.Quota > 0 && float64(onHost[s.host]*streams) > s.machine.Quota {
			return fmt.Sprintf("%s share a cgroup quota of %.3g CPUs on %s", who(onHost[s.host]), s.machine.Quota,
				s.host)
		}
	}
	return ""
}

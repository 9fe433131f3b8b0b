package topology

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// bySwitch groups the ports by the switches that they are known to be on. It returns nil unless that puts most of
// them in two groups or more. What latency shows counts for more than a plan that nobody has seen to hold.
func bySwitch(m *matrix.Matrix, nearby partition) partition {
	if m.SwitchesFrom == "" || nearby != nil && !m.SwitchesAreSeen {
		return nil
	}
	groups, numbers, known := ungrouped(m), map[string]int{}, 0
	for i, port := range m.Ports {
		if port.Switch == "" {
			continue
		}
		if _, seen := numbers[port.Switch]; !seen {
			numbers[port.Switch] = len(numbers)
		}
		groups[i] = numbers[port.Switch]
		known++
	}
	if slices.Max(groups) < 1 || 4*known < 3*len(m.Ports) {
		return nil
	}
	return groups
}

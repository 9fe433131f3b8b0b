package fabric

import (
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// bondCeiling returns a clause for a reason where an interface is, or is built on, a bond that
// hashes flows over its members. One flow then cannot reach the bond's speed.
func bondCeiling(host results.Host, name, flow string) string {
	find := func(name string) results.Interface {
		if i := slices.IndexFunc(host.Interfaces, func(f results.Interface) bool { return f.Name == name }); i >= 0 {
			return host.Interfaces[i]
		}
		return results.Interface{}
	}
	bond := find(name)
	if bond.Parent != "" {
		bond = find(bond.Parent)
	}
	hashesFlows := !slices.Contains([]string{"active-backup", "balance-rr", "broadcast"}, bond.BondMode)
	if len(bond.BondMembers) < 2 || !hashesFlows {
		return ""
	}
	speed, ceiling := 0, ""
	for _, member := range bond.BondMembers {
		speed = max(speed, find(member).SpeedMbit)
	}
	if speed > 0 {
		ceiling = " (" + units.BitRate(float64(speed)) + ")"
	}
	return fmt.Sprintf("; one %s uses one member of %s%s, so give --streams to use more", flow, bond.Name, ceiling)
}

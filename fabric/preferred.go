package fabric

import (
	"slices"

	"github.com/mpibench/mpibench/results"
)

// Preferred returns the network that Networks would put first if other hosts were on all of this one's.
func Preferred(host results.Host, want string) (Network, error) {
	wanted, err := parseSelector(want)
	if err != nil {
		return Network{}, err
	}
	usable, _ := usableAddresses([]results.Host{host}, wanted)
	if len(usable[0]) == 0 {
		return Network{}, noAddress(host, wanted)
	}
	whole, _ := candidates(usable)
	best := whole[0]
	network := best.network()
	rival := slices.IndexFunc(whole, func(c candidate) bool { return c.members[0].iface != best.members[0].iface })
	switch next := whole[max(rival, 0)]; {
	case wanted.text != "":
		network.Reason = "it matches --interface " + wanted.text
	case rival < 0:
		network.Reason = "it is the only interface that is up and has an address"
	case next.overlay && !best.overlay:
		network.Reason = "the others are tunnels or bridges for containers"
	case best.speed > next.speed:
		network.Reason = "it is the fastest interface that is up and has an address"
	case best.mtu > next.mtu:
		network.Reason = "none is faster, and it has the largest MTU"
	case next.hasDefaultRoute && !best.hasDefaultRoute:
		network.Reason = "none is faster, and it is not the way to the outside"
	default:
		network.Reason = "none is faster, and it comes first"
	}
	network.Reason += bondCeiling(host, best.members[0].iface.Name, "stream")
	return network, nil
}

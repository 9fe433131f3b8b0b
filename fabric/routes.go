package fabric

import (
	"cmp"
	"net/netip"
	"slices"
)

// mostRoutes keeps the inventory small on a host that has a route to every other.
const mostRoutes = 32

// widestRoutes returns an interface's routes as its inventory holds them.
func widestRoutes(all []netip.Prefix) (routes []string) {
	slices.SortFunc(all, func(a, b netip.Prefix) int {
		return cmp.Or(a.Bits()-b.Bits(), a.Addr().Compare(b.Addr()))
	})
	all = slices.Compact(all)
	for _, subnet := range all[:min(len(all), mostRoutes)] {
		routes = append(routes, subnet.String())
	}
	return routes
}

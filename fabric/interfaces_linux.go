package fabric

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/results"
)

// liveInterfaces asks netlink and ethtool, which answer for this process's network namespace.
// /sys/class/net may show another. With an error, it still returns what it could read.
func liveInterfaces() ([]results.Interface, error) {
	handle, err := netlink.NewHandle(unix.NETLINK_ROUTE) // other families may be absent from the kernel
	if err != nil {
		return nil, fmt.Errorf("opening a netlink socket: %w", err)
	}
	defer handle.Close()
	links, linksErr := dump("interfaces", handle.LinkList)
	names, members := map[int]string{}, map[int][]string{}
	for _, link := range links {
		a := link.Attrs()
		names[a.Index], members[a.MasterIndex] = a.Name, append(members[a.MasterIndex], a.Name)
	}
	addresses, addressesErr := addressesByLink(handle)
	routes, routesErr := routesByLink(handle)
	ifaces := make([]results.Interface, len(links))
	for i, link := range links {
		ifaces[i] = describeLink(link, names)
		if ifaces[i].Kind == "bond" {
			ifaces[i].BondMembers = members[link.Attrs().Index]
		}
		ifaces[i].Addresses, ifaces[i].Routes = addresses[link.Attrs().Index], routes[link.Attrs().Index]
	}
	askDrivers(ifaces)
	return ifaces, cmp.Or(linksErr, addressesErr, routesErr)
}

// dump makes a netlink listing, and repeats one that a change interrupted a few times.
func dump[T any](what string, list func() ([]T, error)) ([]T, error) {
	const mostTries = 5
	items, err := list()
	for tries := 1; errors.Is(err, netlink.ErrDumpInterrupted) && tries < mostTries; tries++ {
		items, err = list()
	}
	if err != nil {
		return items, fmt.Errorf("listing %s through netlink: %w", what, err)
	}
	return items, nil
}

func describeLink(link netlink.Link, names map[int]string) results.Interface {
	a := link.Attrs()
	iface := results.Interface{
		Name: a.Name, Kind: link.Type(), MTU: a.MTU, HardwareAddress: a.HardwareAddr.String(),
		Master: names[a.MasterIndex],
		State:  interfaceState(a.Flags&net.FlagUp != 0, a.OperState.String()),
	}
	if iface.Kind != "veth" && a.NetNsID < 0 && a.ParentIndex != a.Index { // a veth's link is its peer
		iface.Parent = names[a.ParentIndex]
	}
	switch link := link.(type) {
	case *netlink.Bond:
		iface.BondMode = link.Mode.String()
	case *netlink.Vlan:
		iface.VLAN = link.VlanId
	case *netlink.IPoIB:
		iface.IPoIBMode = link.Mode.String()
	case *netlink.Device:
		iface.Kind = cmp.Or(map[string]string{"ether": "ethernet", "infiniband": "ipoib"}[a.EncapType], a.EncapType)
	}
	return iface
}

func addressesByLink(handle *netlink.Handle) (map[int][]string, error) {
	addresses := map[int][]string{}
	list, err := dump("addresses", func() ([]netlink.Addr, error) { return handle.AddrList(nil, netlink.FAMILY_ALL) })
	for _, a := range list {
		if a.IPNet != nil && a.Flags&unix.IFA_F_DADFAILED == 0 {
			addresses[a.LinkIndex] = append(addresses[a.LinkIndex], a.IPNet.String())
		}
	}
	return addresses, err
}

// routesByLink reads every table, since hosts with several networks often route by source address.
func routesByLink(handle *netlink.Handle) (map[int][]string, error) {
	subnets := map[int][]netip.Prefix{}
	list, err := dump("routes", func() ([]netlink.Route, error) {
		anyTable := &netlink.Route{Table: unix.RT_TABLE_UNSPEC}
		return handle.RouteListFiltered(netlink.FAMILY_ALL, anyTable, netlink.RT_FILTER_TABLE)
	})
	for _, route := range list {
		subnet, err := netip.ParsePrefix(route.Dst.String())
		if err != nil {
			continue
		}
		if route.Gw != nil || route.Via != nil {
			subnets[route.LinkIndex] = append(subnets[route.LinkIndex], subnet)
		}
		for _, hop := range route.MultiPath {
			subnets[hop.LinkIndex] = append(subnets[hop.LinkIndex], subnet)
		}
	}
	routes := map[int][]string{}
	for link, all := range subnets {
		routes[link] = widestRoutes(all)
	}
	return routes, err
}

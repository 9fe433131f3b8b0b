package fabric

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"regexp"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/mpibench/mpibench/results"
)

// liveInterfaces asks the IP Helper API. With an error, it still returns what it could read.
func liveInterfaces() ([]results.Interface, error) {
	adapters, err := listAdapters()
	if err != nil {
		return nil, err
	}
	routes, err := routesByAdapter()
	ifaces := make([]results.Interface, len(adapters))
	for i, a := range adapters {
		ifaces[i] = describeAdapter(a)
		ifaces[i].Routes = widestRoutes(routes[a.Luid])
	}
	return ifaces, err
}

// listAdapters returns the adapters that IP is bound to.
func listAdapters() (adapters []*windows.IpAdapterAddresses, err error) {
	const skip = windows.GAA_FLAG_SKIP_ANYCAST | windows.GAA_FLAG_SKIP_MULTICAST | windows.GAA_FLAG_SKIP_DNS_SERVER
	const mostTries = 5 // the list may grow between calls
	var first *windows.IpAdapterAddresses
	size := uint32(32 << 10)
	for range mostTries {
		first = (*windows.IpAdapterAddresses)(unsafe.Pointer(&make([]byte, size)[0]))
		err = windows.GetAdaptersAddresses(windows.AF_UNSPEC, skip, 0, first, &size)
		if !errors.Is(err, windows.ERROR_BUFFER_OVERFLOW) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("listing adapters through the IP Helper API: %w", err)
	}
	for a := first; a != nil; a = a.Next {
		adapters = append(adapters, a)
	}
	return adapters, nil
}

// adapterName is the name that Get-NetAdapter shows. Loopback, which that leaves out, is "lo" as on Linux.
func adapterName(a *windows.IpAdapterAddresses) string {
	if a.IfType == windows.IF_TYPE_SOFTWARE_LOOPBACK {
		return "lo"
	}
	return windows.UTF16PtrToString(a.FriendlyName)
}

// adapterKinds has Linux's word for each type of adapter.
var adapterKinds = map[uint32]string{
	windows.IF_TYPE_SOFTWARE_LOOPBACK: "loopback", windows.IF_TYPE_ETHERNET_CSMACD: "ethernet",
	windows.IF_TYPE_IEEE80211: "wlan", windows.IF_TYPE_PPP: "ppp", windows.IF_TYPE_TUNNEL: "tuntap",
}

// instanceNumber is what Windows adds to the description of a second adapter of one model.
var instanceNumber = regexp.MustCompile(` #\d+$`)

func describeAdapter(a *windows.IpAdapterAddresses) results.Interface {
	iface := results.Interface{Name: adapterName(a), Kind: adapterKinds[a.IfType], State: "down"}
	switch a.OperStatus {
	case windows.IfOperStatusUp:
		iface.State = results.InterfaceUp
	case windows.IfOperStatusDown, windows.IfOperStatusDormant, windows.IfOperStatusLowerLayerDown:
		iface.State = "no-carrier" // one that is switched off is not listed
	}
	for u := a.FirstUnicastAddress; u != nil; u = u.Next {
		if ip, ok := netip.AddrFromSlice(u.Address.IP()); ok && u.DadState != windows.IpDadStateDuplicate {
			iface.Addresses = append(iface.Addresses, netip.PrefixFrom(ip, int(u.OnLinkPrefixLength)).String())
		}
	}
	if a.IfType == windows.IF_TYPE_SOFTWARE_LOOPBACK {
		return iface // its rate is made up
	}
	iface.Driver = instanceNumber.ReplaceAllString(windows.UTF16PtrToString(a.Description), "")
	iface.HardwareAddress = net.HardwareAddr(a.PhysicalAddress[:a.PhysicalAddressLength]).String()
	// All bits are set in a value that is unknown. An adapter with no link may still report some rate.
	if a.Mtu != math.MaxUint32 {
		iface.MTU = int(a.Mtu)
	}
	rate := max(a.TransmitLinkSpeed, a.ReceiveLinkSpeed)
	if rate != math.MaxUint64 && iface.State == results.InterfaceUp {
		iface.SpeedMbit = int(rate / 1e6)
	}
	return iface
}

// routesByAdapter returns the subnets that are reached through a gateway, by the adapter's LUID.
func routesByAdapter() (map[uint64][]netip.Prefix, error) {
	var table *windows.MibIpForwardTable2
	if err := windows.GetIpForwardTable2(windows.AF_UNSPEC, &table); err != nil {
		return nil, fmt.Errorf("listing routes through the IP Helper API: %w", err)
	}
	defer windows.FreeMibTable(unsafe.Pointer(table))
	routes := map[uint64][]netip.Prefix{}
	for _, row := range table.Rows() {
		to := row.DestinationPrefix
		if !ipOf(&row.NextHop).IsUnspecified() {
			subnet := netip.PrefixFrom(ipOf(&to.Prefix), int(to.PrefixLength))
			routes[row.InterfaceLuid] = append(routes[row.InterfaceLuid], subnet)
		}
	}
	return routes, nil
}

func ipOf(address *windows.RawSockaddrInet) netip.Addr {
	if address.Family == windows.AF_INET6 {
		return netip.AddrFrom16((*windows.RawSockaddrInet6)(unsafe.Pointer(address)).Addr)
	}
	return netip.AddrFrom4((*windows.RawSockaddrInet4)(unsafe.Pointer(address)).Addr)
}

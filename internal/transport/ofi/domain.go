//go:build linux && cgo

package ofi

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
	"github.com/mpibench/mpibench/results"
)

func checkProvider(name string) error {
	_, err := offers(name)
	return err
}

// offers returns the ways to open a provider on this host, or says which providers there are.
func offers(name string) ([]libfabric.Info, error) {
	version, err := libfabric.Load()
	if err != nil {
		return nil, fmt.Errorf("cannot load libfabric (%w): install libfabric1 or libfabric, or add its folder to "+
			"LD_LIBRARY_PATH; the paths shm, tcp, rdma and mpi do without it", err)
	}
	// The library also answers to a layer alone, with a core of its own choosing.
	list := slices.DeleteFunc(libfabric.List(name), func(info libfabric.Info) bool {
		return !strings.HasPrefix(info.Provider+";", name+";")
	})
	if len(list) > 0 {
		return list, nil
	}
	others := distinct(libfabric.List(""), func(info libfabric.Info) string { return info.Provider })
	if filter := os.Getenv("FI_PROVIDER"); filter != "" {
		others += fmt.Sprintf(" (FI_PROVIDER=%s hides any others)", filter)
	}
	return nil, fmt.Errorf("libfabric %s has no provider %q that is usable here; those for --provider are: %s",
		version, name, others)
}

func distinct(list []libfabric.Info, word func(libfabric.Info) string) string {
	words := make([]string, len(list))
	for i, info := range list {
		words[i] = word(info)
	}
	slices.Sort(words)
	return cmp.Or(strings.Join(slices.Compact(words), ", "), "none")
}

// chooseDomain picks the offer that uses the rank's own address or port. It never settles for another.
func (p provider) chooseDomain(list []libfabric.Info, setup transport.Setup) (libfabric.Info, error) {
	address, port := setup.Identity.From.Unmap().WithZone(""), setup.Used.RDMA
	wanted, suits := "", func(libfabric.Info) bool { return true }
	switch {
	case p.selection == byAddress:
		wanted = "the address " + address.String()
		suits = func(info libfabric.Info) bool { return info.Address == address }
	case p.selection == byInterface && !address.IsLoopback():
		iface := interfaceWith(address)
		wanted = "the interface " + iface + "; name a Slingshot one with --interface"
		suits = func(info libfabric.Info) bool { return deviceHasInterface("/sys/class/cxi/"+info.Domain, iface) }
	case p.selection == byPort && port == nil:
		return libfabric.Info{}, fmt.Errorf("no port was chosen for the %s provider", p.name)
	case p.selection == byPort:
		wanted = "the port " + port.Name()
		suits = p.servesPort(list, *port)
	case p.selection == byName && len(setup.Network.Devices) > 0:
		device := setup.Network.Devices[placeOnHost(setup)%len(setup.Network.Devices)]
		wanted = "--device " + device
		suits = func(info libfabric.Info) bool { return info.Domain == device }
	}
	if i := slices.IndexFunc(list, suits); i >= 0 {
		return list[i], nil
	}
	domains := distinct(list, func(info libfabric.Info) string { return info.Domain })
	return libfabric.Info{}, fmt.Errorf("the %s provider has the domains %s, and none for %s", p.name, domains, wanted)
}

// servesPort returns the test of whether an offer is that of a port.
func (p provider) servesPort(list []libfabric.Info, port results.RDMAChoice) func(libfabric.Info) bool {
	if p.unitVariable != "" {
		// The variable selects the adapter, and the domain's name may lack its number.
		// A renamed adapter has no number, so it is known only if it is the only one.
		own := unitOf(port.Device)
		isAlone := !slices.ContainsFunc(list, func(info libfabric.Info) bool { return info.Domain != list[0].Domain })
		return func(info libfabric.Info) bool {
			unit := unitOf(info.Domain)
			return own == "" && isAlone || own != "" && (unit == own || unit == "")
		}
	}
	onDevice := func(info libfabric.Info) bool { return strings.HasPrefix(info.Domain+"-", port.Device+"-") }
	// A domain is a whole device. Only its address tells one port from another, and RoCE's GID is that address.
	gid, _ := netip.ParseAddr(cmp.Or(port.Address, port.GID))
	onPort := func(info libfabric.Info) bool { return onDevice(info) && gid.IsValid() && info.Address == gid.Unmap() }
	if port.Port > 1 || slices.ContainsFunc(list, onPort) {
		return onPort
	}
	return onDevice
}

// unitOf returns the number of an Omni-Path adapter that is called hfi1_N or ibN, and otherwise nothing.
func unitOf(name string) string {
	for _, prefix := range []string{"hfi1_", "ib"} {
		if unit, found := strings.CutPrefix(name, prefix); found {
			return unit
		}
	}
	return ""
}

// interfaceWith names the interface that has an address, if one has.
func interfaceWith(address netip.Addr) string {
	interfaces, _ := net.Interfaces()
	for _, iface := range interfaces {
		prefixes, _ := iface.Addrs()
		if slices.ContainsFunc(prefixes, func(p net.Addr) bool { return strings.HasPrefix(p.String(), address.String()+"/") }) {
			return iface.Name
		}
	}
	return ""
}

// deviceHasInterface takes a device's folder in sysfs.
func deviceHasInterface(device, iface string) bool {
	_, err := os.Stat(filepath.Join(device, "device/net", iface))
	return iface != "" && err == nil
}

// placeOnHost counts the lower ranks on this rank's host.
func placeOnHost(setup transport.Setup) (place int) {
	for _, host := range setup.Hosts[:setup.Rank] {
		if host == setup.Hosts[setup.Rank] {
			place++
		}
	}
	return place
}

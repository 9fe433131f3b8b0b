// Package fabric finds the network hardware of a host, and chooses the interface or RDMA port to use.
//
// Reading never fails as a whole: a value that cannot be read is left unknown, and the rest still counts.
// The choices are pure functions of inventories, so they can be made for any hosts, anywhere.
package fabric

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Inventory describes this host. It leaves out the excluded RDMA devices, each NAME or NAME:PORT.
// If the interfaces cannot be listed in full, the host's InterfacesError says why.
func Inventory(excludedDevices []string) results.Host {
	host := liveHost(excludedDevices)
	host.Arch = runtime.GOARCH
	host.Name, _ = os.Hostname()
	return host
}

// ReadTree describes the host whose sysfs was saved in a folder, which is either "sys" or holds it.
// Such a tree has no IP addresses.
func ReadTree(folder string, excludedDevices []string) (results.Host, error) {
	if _, err := os.Stat(folder); err != nil {
		return results.Host{}, err
	}
	for _, sys := range []dir{dir(folder).sub("sys"), dir(folder)} {
		if sys.has("class/net") || sys.has("class/infiniband") {
			host := results.Host{Name: folder, Interfaces: savedInterfaces(sys)}
			readSys(&host, sys, excludedDevices)
			return host, nil
		}
	}
	return results.Host{}, fmt.Errorf("%s is not a saved sys tree: it has neither class/net nor class/infiniband",
		folder)
}

// readSys adds what only sysfs knows to a host that has its interfaces.
func readSys(host *results.Host, sys dir, excluded []string) {
	host.CPUs = len(cpuList(sys.text("devices/system/cpu/online")))
	host.Governor = sys.text("devices/system/cpu/cpu0/cpufreq/scaling_governor")
	for at := range rdmaPorts(sys, excluded) {
		port := readPort(sys, at)
		if isIWARP(port) && port.Interface == "" {
			port.Interface = iwarpInterface(at.port, host.Interfaces)
		}
		host.RDMAPorts = append(host.RDMAPorts, port)
	}
	markManagementPorts(sys, host.RDMAPorts)
	for i, p := range host.RDMAPorts {
		if p.Kind == results.PortSoftware || p.ManagesSwitch {
			continue
		}
		if p.LinkLayer == ethernet {
			host.RDMAPorts[i].SpeedMbit = host.Ceiling(p.Name()).WireMbit // sysfs rounds it
		}
		if p.State == results.PortActive {
			port := sys.sub("class/infiniband", p.Device, "ports", strconv.Itoa(p.Port))
			host.RDMAPorts[i].StuckCounters = stuckCounters(port)
		}
	}
	for i := range host.Interfaces {
		if host.Interfaces[i].Kind == "ipoib" {
			joinIPoIB(&host.Interfaces[i], host.RDMAPorts)
		}
	}
}

// joinIPoIB finds the port under an IPoIB interface, whose hardware address ends in the port's GUID.
// Older drivers report no speed for the interface, so it takes the port's.
func joinIPoIB(iface *results.Interface, ports []results.RDMAPort) {
	i := slices.IndexFunc(ports, func(p results.RDMAPort) bool {
		if len(p.GIDs) == 0 {
			return false
		}
		guid := fmt.Sprintf("%x", gidAddress(p.GIDs[0]).As16())[16:]
		return strings.HasSuffix(strings.ReplaceAll(iface.HardwareAddress, ":", ""), guid)
	})
	if i < 0 {
		return
	}
	if iface.Parent == "" {
		ports[i].Interface = iface.Name
	}
	if iface.SpeedMbit == 0 {
		iface.SpeedMbit = ports[i].SpeedMbit
	}
}

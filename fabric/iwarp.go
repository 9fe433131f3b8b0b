package fabric

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

func isIWARP(port results.RDMAPort) bool {
	return port.Kind == results.PortIWARP || port.Emulates == results.PortIWARP
}

// iwarpInterface finds the interface whose hardware address starts a port's one GID. Soft-iWARP shows no other tie.
// VLANs and a bond's members repeat the address of the interface that it was made on.
func iwarpInterface(port dir, interfaces []results.Interface) string {
	gid, name := strings.ReplaceAll(port.text("gids/0"), ":", ""), ""
	for _, iface := range interfaces {
		mac := strings.ReplaceAll(iface.HardwareAddress, ":", "")
		if strings.Trim(mac, "0") == "" || !strings.HasPrefix(gid, mac) {
			continue
		}
		if name == "" || iface.Parent == "" && iface.Master == "" {
			name = iface.Name
		}
	}
	return name
}

// iwarpAddresses returns the IP addresses that an iWARP port answers at, on its interface and that one's VLANs.
// They take the place of its GIDs. On a host whose addresses are unknown, as a saved tree's are, one is left empty.
func iwarpAddresses(host results.Host, port results.RDMAPort) []results.GID {
	known := addressesOf(host)
	if len(known) == 0 {
		return []results.GID{{}}
	}
	var gids []results.GID
	for _, a := range known {
		onPort := port.Interface != "" && slices.Contains([]string{a.iface.Name, a.iface.Parent}, port.Interface)
		if onPort && a.cidr.Addr().IsGlobalUnicast() {
			gids = append(gids, results.GID{Address: a.cidr.Addr().String(), Interface: a.iface.Name})
		}
	}
	return gids
}

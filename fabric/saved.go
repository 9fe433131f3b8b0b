package fabric

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// savedInterfaces reads interfaces from a sys tree alone, whose symbolic links may have been flattened.
func savedInterfaces(sys dir) []results.Interface {
	var ifaces []results.Interface
	masters := map[string]string{}
	for _, name := range sys.list("class/net") {
		d := sys.sub("class/net", name)
		entries := d.list(".")
		if len(entries) == 0 { // a plain file, such as bonding_masters
			continue
		}
		iface := savedInterface(name, d)
		for _, member := range slices.Concat(iface.BondMembers, d.list("brif")) {
			masters[member] = name
		}
		for _, entry := range entries {
			if lower, ok := strings.CutPrefix(entry, "lower_"); ok && iface.Kind == "vlan" {
				iface.Parent = lower
			}
		}
		ifaces = append(ifaces, iface)
	}
	for i := range ifaces {
		ifaces[i].Master = masters[ifaces[i].Name]
	}
	return ifaces
}

func savedInterface(name string, d dir) results.Interface {
	bus := readBusDevice(d.sub("device"))
	iface := results.Interface{
		Name: name, MTU: d.integer("mtu"), SpeedMbit: validSpeed(uint32(d.integer("speed"))),
		HardwareAddress: d.text("address"), BondMode: firstWord(d.text("bonding/mode")),
		BondMembers: strings.Fields(d.text("bonding/slaves")),
		Driver:      bus.driver, NUMANode: bus.node, PCI: bus.pci,
	}
	const arpEthernet, arpInfiniBand, arpLoopback, flagUp = 1, 32, 772, 1
	switch hardware := d.integer("type"); {
	case d.has("bonding"):
		iface.Kind = "bond"
	case hardware == arpInfiniBand:
		iface.Kind, iface.IPoIBMode = "ipoib", d.text("mode")
	case hardware == arpLoopback:
		iface.Kind = "loopback"
	case hardware == arpEthernet:
		iface.Kind = cmp.Or(field(d.text("uevent"), "DEVTYPE", "="), "ethernet")
	}
	if operational := d.text("operstate"); operational != "" {
		iface.State = interfaceState(d.integer("flags")&flagUp != 0, operational)
	}
	return iface
}

// interfaceState joins the switch that an admin sets with the kernel's operational state.
// Drivers that do not track their link, as loopback does not, leave the latter "unknown".
func interfaceState(enabled bool, operational string) string {
	switch {
	case operational == "up" || enabled && operational == "unknown":
		return results.InterfaceUp
	case enabled:
		return "no-carrier"
	}
	return "down"
}

// validSpeed gives 0 for the 16-bit and 32-bit values that mean unknown.
func validSpeed(mbit uint32) int {
	if mbit == 1<<16-1 || mbit >= 1<<31 {
		return 0
	}
	return int(mbit)
}

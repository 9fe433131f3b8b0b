package fabric

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mpibench/mpibench/results"
)

// busDevice is what the folder of a PCI function tells.
type busDevice struct {
	driver string
	node   *int
	pci    results.PCI
}

func readBusDevice(d dir) busDevice {
	device := busDevice{driver: field(d.text("uevent"), "DRIVER", "="), pci: readPCI(d)}
	device.pci.Upstream = narrowerLinkAbove(d, device.pci)
	if node, err := strconv.Atoi(d.text("numa_node")); err == nil && node >= 0 {
		device.node = &node
	}
	return device
}

func readPCI(d dir) results.PCI {
	lanes := func(file string) int {
		if n := d.integer(file); n <= 32 { // a function with no link of its own reads 63 or 255
			return n
		}
		return 0
	}
	uevent := d.text("uevent")
	return results.PCI{
		Address:    field(uevent, "PCI_SLOT_NAME", "="),
		ID:         field(uevent, "PCI_ID", "="),
		SpeedGT:    quantity(d.text("current_link_speed")),
		Lanes:      lanes("current_link_width"),
		MaxSpeedGT: quantity(d.text("max_link_speed")),
		MaxLanes:   lanes("max_link_width"),
		IsVF:       d.has("physfn"),
		VFs:        d.integer("sriov_numvfs"),
	}
}

// hypervisors are the PCI vendors of emulated bridges, whose links are made up: QEMU, VMware and Amazon.
var hypervisors = []string{"0x1b36", "0x15ad", "0x1d0f"}

// narrowerLinkAbove returns the narrowest link between a function and the processor, or zero if that is its own.
// sysfs keeps a device's folder inside that of the bridge above it.
func narrowerLinkAbove(function dir, own results.PCI) (narrowest results.PCIeLink) {
	path, err := filepath.EvalSymlinks(string(function))
	if err != nil {
		return narrowest
	}
	above := []dir{function.sub("physfn")} // a virtual function uses its physical function's link
	for bridge := dir(path).sub(".."); bridge.has("current_link_width"); bridge = bridge.sub("..") {
		above = append(above, bridge)
	}
	least := own.Narrowest().Mbit()
	for _, d := range above {
		link := readPCI(d).Narrowest()
		if link.Mbit() == 0 || slices.Contains(hypervisors, d.text("vendor")) {
			continue
		}
		if least == 0 || link.Mbit() < least {
			narrowest, least = link, link.Mbit()
		}
	}
	return narrowest
}

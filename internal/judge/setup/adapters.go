package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// adapter is a piece of hardware with a link that is up, whether it shows as an RDMA device, an interface or both.
type adapter struct {
	name, model, driver, driverVersion, firmware string
	pci                                          results.PCI
	// mbit adds the rates of its ports, and ports names them and its interfaces.
	mbit  int
	ports []string
}

func adaptersOf(h results.Host) []adapter {
	var adapters []adapter
	for _, p := range portsWhere(h, isActiveHardware) {
		mbit := h.Ceiling(p.Name()).WireMbit
		if last := len(adapters) - 1; last >= 0 && adapters[last].name == p.Device {
			adapters[last].mbit += mbit
			adapters[last].ports = append(adapters[last].ports, p.Name())
			continue
		}
		adapters = append(adapters, adapter{p.Device, cmp.Or(p.Model, p.PCI.ID, p.Kind), p.Driver, p.DriverVersion,
			p.Firmware, p.PCI, mbit, []string{p.Name()}})
	}
	for _, f := range h.Interfaces {
		if f.State != results.InterfaceUp || f.PCI.Address == "" {
			continue
		}
		if i := slices.IndexFunc(adapters, func(a adapter) bool { return a.pci.Address == f.PCI.Address }); i >= 0 {
			adapters[i].ports = append(adapters[i].ports, f.Name)
		} else {
			adapters = append(adapters, adapter{f.Name, cmp.Or(f.PCI.ID, f.Driver), f.Driver, f.DriverVersion,
				f.Firmware, f.PCI, h.Ceiling(f.Name).WireMbit, []string{f.Name}})
		}
	}
	return adapters
}

// compareByModel compares one property among adapters of the same model, and returns the values seen.
func (e *exam) compareByModel(code, subject, advice string, property func(results.Host, adapter) string) string {
	byModel, seen := tallies{}, tally{}
	for _, h := range e.hosts {
		for _, a := range adaptersOf(h) {
			byModel.add(a.model, h.Name, property(h, a))
			seen.add(h.Name, property(h, a))
		}
	}
	for _, model := range byModel.subjects() {
		e.reportDifferences(warn, code, subject+" of the adapter "+model, byModel[model], advice)
	}
	return seen.String()
}

func checkFirmware(e *exam) string {
	seen := tally{}
	for _, h := range e.hosts {
		for _, a := range adaptersOf(h) {
			seen.add(h.Name, a.firmware)
		}
	}
	e.compareByModel("firmware-differs", "The firmware", "Flash one version on all adapters of a model.",
		func(h results.Host, a adapter) string {
			specified := slices.ContainsFunc(a.ports,
				func(port string) bool { return e.expected(h, port).Firmware != nil })
			return when(!specified, a.firmware)
		})
	return seen.String()
}

func checkDrivers(e *exam) string {
	return e.compareByModel("driver-differs", "The driver", "Install the same driver package on every host.",
		func(h results.Host, a adapter) string {
			// The kernel's own drivers take its version, which has a check of its own, cut to 31 characters.
			if strings.HasPrefix(h.Kernel, a.driverVersion) {
				return a.driver
			}
			return strings.TrimSpace(a.driver + " " + a.driverVersion)
		})
}

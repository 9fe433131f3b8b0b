package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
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
		if last := len(adapters) - 1; last >= 0 && adapters[last].name == p.Device {
			adapters[last].mbit += p.SpeedMbit
			adapters[last].ports = append(adapters[last].ports, p.Name())
			continue
		}
		adapters = append(adapters, adapter{p.Device, cmp.Or(p.Model, p.PCI.ID, p.Kind), p.Driver, p.DriverVersion,
			p.Firmware, p.PCI, p.SpeedMbit, []string{p.Name()}})
	}
	for _, f := range h.Interfaces {
		if f.State != results.InterfaceUp || f.PCI.Address == "" {
			continue
		}
		if i := slices.IndexFunc(adapters, func(a adapter) bool { return a.pci.Address == f.PCI.Address }); i >= 0 {
			adapters[i].ports = append(adapters[i].ports, f.Name)
		} else {
			adapters = append(adapters, adapter{f.Name, cmp.Or(f.PCI.ID, f.Driver), f.Driver, f.DriverVersion,
				f.Firmware, f.PCI, f.SpeedMbit, []string{f.Name}})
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

func checkPCIe(e *exam) string {
	seen, limiting, harmless := tally{}, tally{}, tally{}
	for _, h := range e.hosts {
		for _, a := range adaptersOf(h) {
			p := a.pci
			if p.SpeedGT == 0 || p.Lanes == 0 || p.IsVF {
				continue
			}
			link := fmt.Sprintf("%g GT/s x%d", p.SpeedGT, p.Lanes)
			seen.add(h.Name, link)
			specified := slices.ContainsFunc(a.ports,
				func(port string) bool { return e.expected(h, port).PCIe.Lanes > 0 })
			if specified || p.SpeedGT >= p.MaxSpeedGT && p.Lanes >= p.MaxLanes {
				continue
			}
			low := fmt.Sprintf("%s's PCIe link trained at %s, of %g GT/s x%d", a.name, link,
				max(p.MaxSpeedGT, p.SpeedGT), max(p.MaxLanes, p.Lanes))
			switch carries := pcieMbit(p); {
			case a.mbit == 0:
				limiting.add(h.Name, low)
			case carries < float64(a.mbit):
				limiting.add(h.Name, fmt.Sprintf("%s. That carries at most %s, and its ports run at %s", low,
					units.BitRate(carries), bitRate(a.mbit)))
			default:
				harmless.add(h.Name, low+". That still exceeds the rate of its ports")
			}
		}
	}
	const advice = "Reseat the adapter, and check that its slot has the lanes and the generation that it needs."
	e.report(warn, "pcie-degraded", advice, limiting)
	e.report(info, "pcie-degraded", advice, harmless)
	return seen.String()
}

// pcieMbit is a link's rate after line coding: 8b/10b up to 5 GT/s, then 128b/130b, and none from 64 GT/s.
func pcieMbit(p results.PCI) float64 {
	coding := 128.0 / 130
	if p.SpeedGT <= 5 {
		coding = 0.8
	} else if p.SpeedGT >= 64 {
		coding = 1
	}
	return p.SpeedGT * 1000 * float64(p.Lanes) * coding
}

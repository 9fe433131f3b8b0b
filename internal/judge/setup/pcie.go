package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// slot is the working functions of one card, which share its PCIe link.
type slot struct {
	pci          results.PCI
	names, ports []string
	// mbit adds the rates of their wires.
	mbit int
}

func slotsOf(h results.Host) []slot {
	var slots []slot
	for _, a := range adaptersOf(h) {
		if a.pci.IsVF { // its wire is that of its physical function
			continue
		}
		i := slices.IndexFunc(slots, func(s slot) bool { return a.pci.Slot() != "" && s.pci.Slot() == a.pci.Slot() })
		if i < 0 {
			i, slots = len(slots), append(slots, slot{pci: a.pci})
		}
		s := &slots[i]
		s.names, s.ports = append(s.names, a.name), append(s.ports, a.ports...)
		s.mbit += a.mbit
	}
	return slots
}

func describeLink(l results.PCIeLink) string { return fmt.Sprintf("%g GT/s x%d", l.SpeedGT, l.Lanes) }

// DescribePCIe says which PCIe link bounds an adapter, as in "mlx5_0's PCIe link trained at 16 GT/s x8,
// of 16 GT/s x16". It is degraded if the adapter could do better.
func DescribePCIe(name string, p results.PCI) (text string, degraded bool) {
	link := p.Narrowest()
	best := results.PCIeLink{SpeedGT: max(p.MaxSpeedGT, p.SpeedGT), Lanes: max(p.MaxLanes, p.Lanes)}
	switch {
	case p.Upstream.Mbit() > 0:
		return fmt.Sprintf("%s is behind a PCIe link of %s%s", name, describeLink(link),
			when(link.Address != "", ", at "+link.Address)), true
	case link.Mbit() < best.Mbit():
		return fmt.Sprintf("%s's PCIe link trained at %s, of %s", name, describeLink(link), describeLink(best)), true
	}
	return fmt.Sprintf("%s's PCIe link runs at its best, %s", name, describeLink(link)), false
}

func checkPCIe(e *exam) string {
	seen, limiting, harmless, byDesign := tally{}, tally{}, tally{}, tally{}
	for _, h := range e.hosts {
		for _, s := range slotsOf(h) {
			link := s.pci.Narrowest()
			if link.Mbit() == 0 {
				continue
			}
			seen.add(h.Name, describeLink(link))
			// A specification speaks of the adapter's own link, and not of the bridges above it.
			isSpecified := func(port string) bool { return e.expected(h, port).PCIe.Lanes > 0 }
			if s.pci.Upstream.Mbit() == 0 && slices.ContainsFunc(s.ports, isSpecified) {
				continue
			}
			text, degraded := DescribePCIe(s.names[0], s.pci)
			if len(s.names) > 1 {
				text += ", and " + strings.Join(s.names[1:], " and ") + " share" + when(len(s.names) == 2, "s") + " it"
			}
			tooNarrow := link.Mbit() < s.mbit
			if tooNarrow {
				text += fmt.Sprintf(". That carries at most %s of the %s that its ports run at",
					bitRate(link.Mbit()), bitRate(s.mbit))
			}
			switch {
			case degraded && (tooNarrow || s.mbit == 0):
				limiting.add(h.Name, text)
			case degraded:
				harmless.add(h.Name, text+". That still exceeds the rate of its ports")
			case tooNarrow:
				byDesign.add(h.Name, text)
			}
		}
	}
	const advice = "Reseat the adapter, and check that its slot and any riser or PCIe switch have the lanes " +
		"and the generation that it needs."
	e.report(warn, "pcie-degraded", advice, limiting)
	e.report(info, "pcie-degraded", advice, harmless)
	e.report(info, "pcie-ceiling", "The adapter is built so. Expect no more of it than that.", byDesign)
	return seen.String()
}

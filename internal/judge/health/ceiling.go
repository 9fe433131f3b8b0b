package health

import (
	"cmp"
	"fmt"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/setup"
)

// pciePayloadShare is about what is left of a PCIe link after its own packet headers and acknowledgements.
const pciePayloadShare = 0.85

// setWireRates replaces the rate that each port is named by with the rate of its wire after line coding.
func (n *network) setWireRates() {
	for i, port := range n.Ports {
		wire := n.inventory[port.Host].Ceiling(port.Device).WireMbit
		n.Ports[i].LineRateMbit = cmp.Or(wire, port.LineRateMbit)
	}
}

// pcieLimit is a PCIe link that lets less through than the port's wire does.
type pcieLimit struct {
	// mbit is the payload to expect.
	mbit     float64
	evidence string
	// degraded is set where the adapter could have a better link.
	degraded bool
}

func (n *network) pcieLimitOf(id matrix.ID) (limit pcieLimit, found bool) {
	port := n.Ports[id]
	host := n.inventory[port.Host]
	rate := float64(host.Ceiling(port.Device).PCIeMbit)
	limit.mbit = pciePayloadShare * rate
	if rate == 0 || limit.mbit >= float64(lineRate(port.Port)) {
		return limit, false
	}
	if facts, _ := setup.FindPort(host, port.Device); facts.PCI.Narrowest().Mbit() > 0 {
		limit.evidence, limit.degraded = setup.DescribePCIe(port.Device, facts.PCI)
		limit.evidence += fmt.Sprintf(", which carries at most %s.", units.BitRate(rate))
	}
	return limit, true
}

// allowForPCIe expects no more of an adapter than it was built to carry. One on a degraded link is still
// held to its fellows.
func (n *network) allowForPCIe() {
	for i, port := range n.Ports {
		if limit, found := n.pcieLimitOf(matrix.ID(i)); found && !limit.degraded {
			n.Ports[i].NormalMbit = min(port.NormalMbit, limit.mbit)
		}
	}
}

// reachableMbit returns what a port's wire and PCIe link allow, or zero if that is not known.
func (n *network) reachableMbit(id matrix.ID) float64 {
	if limit, found := n.pcieLimitOf(id); found {
		return limit.mbit
	}
	return float64(lineRate(n.Ports[id].Port))
}

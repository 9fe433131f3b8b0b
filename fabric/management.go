package fabric

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// markManagementPorts finds the ports through which an HGX board manages its NVSwitches. They look like active
// InfiniBand, and reach no other host. They are the four functions of one ConnectX-7, and the vital product data
// (VPD) of some of them says so. Only root can read that, so other users go by the four functions alone.
func markManagementPorts(sys dir, ports []results.RDMAPort) {
	const mark, connectX7, functions = "SMDL=SW_MNG", "15B3:1021", 4
	slots := map[string][]*results.RDMAPort{}
	for i, p := range ports {
		if p.Kind == results.PortInfiniBand && !p.PCI.IsVF {
			slot := p.PCI.Slot()
			if slot == "" {
				slot = p.Device
			}
			slots[slot] = append(slots[slot], &ports[i])
		}
	}
	for _, slot := range slots {
		var texts []string
		for _, p := range slot {
			texts = append(texts, sys.sub("class/infiniband", p.Device).text("device/vpd"))
		}
		vpd := strings.Join(texts, "")
		isOtherModel := func(p *results.RDMAPort) bool { return p.PCI.ID != connectX7 }
		looksLikeOne := len(slot) == functions && !slices.ContainsFunc(slot, isOtherModel)
		for _, p := range slot {
			p.ManagesSwitch = strings.Contains(vpd, mark) || vpd == "" && looksLikeOne
		}
	}
}

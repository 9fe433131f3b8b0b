package setup

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestWhatHoldsAnAdapterBack(t *testing.T) {
	addFunction := func(h *results.Host, address string) {
		second := h.RDMAPorts[0]
		second.Device, second.PCI.Address = "mlx5_9", address
		h.RDMAPorts = append(h.RDMAPorts, second)
	}
	for name, c := range map[string]struct {
		plant         func(*results.Host, *results.RDMAPort)
		want, message string
	}{
		"a small adapter": {func(_ *results.Host, p *results.RDMAPort) {
			p.PCI = results.PCI{SpeedGT: 32, Lanes: 4, MaxSpeedGT: 32, MaxLanes: 4}
		}, "info pcie-ceiling n1", "32 GT/s x4. That carries at most 126 Gbit/s of the 200 Gbit/s"},
		"a narrow bridge": {func(_ *results.Host, p *results.RDMAPort) {
			p.PCI.Upstream = results.PCIeLink{Address: "0000:3f:00.0", SpeedGT: 16, Lanes: 8}
		}, "warn pcie-degraded n1", "behind a PCIe link of 16 GT/s x8, at 0000:3f:00.0"},
		"two functions of one slot": {func(h *results.Host, _ *results.RDMAPort) { addFunction(h, "0000:41:00.1") },
			"info pcie-ceiling n1", "mlx5_9 shares it. That carries at most 252 Gbit/s of the 400 Gbit/s"},
		"two slots": {func(h *results.Host, _ *results.RDMAPort) { addFunction(h, "0000:42:00.0") }, "", ""},
		"QDR fits where its signalling would not": {func(_ *results.Host, p *results.RDMAPort) {
			p.SpeedMbit, p.Lanes, p.PCI = 40000, "4X QDR", results.PCI{SpeedGT: 5, Lanes: 8}
		}, "", ""},
		"a switch's management port": {func(h *results.Host, _ *results.RDMAPort) {
			addFunction(h, "0000:41:00.1")
			h.RDMAPorts[2].ManagesSwitch = true
		}, "", ""},
		"a stuck counter": {func(_ *results.Host, p *results.RDMAPort) { p.StuckCounters = []string{"symbol_error"} },
			"info counter-stuck n1", "mlx5_0:1 has symbol_error stuck"},
		"InfiniBand's MTU": {func(h *results.Host, p *results.RDMAPort) {
			h.Setup.PathMTUs = map[string]int{p.Name(): 2048}
		}, "info path-mtu-small n1", "mlx5_0:1 is 2048 bytes"},
		"RoCE at MTU 1500": {func(h *results.Host, p *results.RDMAPort) {
			p.Kind, p.Interface = results.PortRoCE, "eno1"
			h.RDMAPorts = h.RDMAPorts[:1]
		}, "info path-mtu-small n1", "is 1024 bytes"},
	} {
		r := healthy(1)
		c.plant(&r.Hosts[0], &r.Hosts[0].RDMAPorts[0])
		if got, messages := verdict(t, r); got != c.want || !strings.Contains(messages, c.message) {
			t.Errorf("%s: got %q, want %q with %q:\n%s", name, got, c.want, c.message, messages)
		}
	}
}

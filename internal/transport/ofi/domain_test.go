//go:build linux && cgo

package ofi

import (
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/ofi/libfabric"
	"github.com/mpibench/mpibench/results"
)

func TestARankTakesOnlyItsOwnDomain(t *testing.T) {
	const none = ""
	for name, c := range map[string]struct {
		// offers are each DOMAIN or DOMAIN@ADDRESS. own is the rank's address, or its port's GID.
		provider, offers, device, own, want string
	}{
		"by address":          {"tcp", "eth0@192.0.2.1 lo@127.0.0.1", "", "127.0.0.1", "lo@127.0.0.1"},
		"no such address":     {"tcp", "eth0@192.0.2.1", "", "192.0.2.9", none},
		"EFA's suffix":        {"efa", "rdmap10-rdm rdmap1-rdm", "rdmap1", "", "rdmap1-rdm"},
		"another device":      {"verbs", "mlx5_0@192.0.2.1", "mlx5_1", "", none},
		"RoCE's address":      {"verbs", "mlx5_0@192.0.2.1 mlx5_0@192.0.2.2", "mlx5_0", "::ffff:192.0.2.2", "mlx5_0@192.0.2.2"},
		"Omni-Path's numbers": {"opx", "ib0 ib1", "hfi1_1", "", "ib1"},
		"a renamed Omni-Path": {"opx", "hfi1_0", "opap59s0", "", "hfi1_0"},
		"which of two?":       {"opx", "hfi1_0 hfi1_1", "opap59s0", "", none},
		"Slingshot alone":     {"cxi", "cxi0 cxi1", "", "127.0.0.1", "cxi0"},
		"not on Slingshot":    {"cxi", "cxi0 cxi1", "", "192.0.2.200", none},
	} {
		var list []libfabric.Info
		for offer := range strings.FieldsSeq(c.offers) {
			domain, text, _ := strings.Cut(offer, "@")
			address, _ := netip.ParseAddr(text)
			list = append(list, libfabric.Info{Fabric: offer, Domain: domain, Address: address})
		}
		setup := transport.Setup{Used: &transport.Used{RDMA: &results.RDMAChoice{Device: c.device, Port: 1, GID: c.own}}}
		setup.Identity.From, _ = netip.ParseAddr(c.own)
		got, err := findProvider(c.provider).chooseDomain(list, setup)
		if got.Fabric != c.want || (err != nil) != (c.want == none) {
			t.Errorf("%s: got %q, %v; want %q", name, got.Fabric, err, c.want)
		}
	}
}

func TestSlingshotDevicesAreFoundByTheirInterfaces(t *testing.T) {
	devices := t.TempDir()
	if err := os.MkdirAll(filepath.Join(devices, "cxi1/device/net/hsn0"), 0o755); err != nil {
		t.Fatal(err)
	}
	if !deviceHasInterface(devices+"/cxi1", "hsn0") || deviceHasInterface(devices+"/cxi1", "hsn1") ||
		deviceHasInterface(devices+"/cxi1", "") {
		t.Error("cxi1 should have hsn0, and no other")
	}
	if got := interfaceWith(netip.MustParseAddr("127.0.0.1")); got != "lo" {
		t.Errorf("127.0.0.1 is on %q", got)
	}
}

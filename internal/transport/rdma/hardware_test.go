//go:build linux && cgo

package rdma

import (
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
	"github.com/mpibench/mpibench/results"
)

// These tests cover what Soft-RoCE cannot show.

func infiniBand(gid string, lid uint16) connectionInfo {
	return connectionInfo{Name: "mlx5_0:1", Port: verbs.Port{LID: lid, MTU: 4096}, Address: netip.MustParseAddr(gid), ReadsServed: 16}
}

func roce(gid string, mtu int) connectionInfo {
	return connectionInfo{Name: "mlx5_1:1", Port: verbs.Port{Ethernet: true, MTU: mtu}, Address: netip.MustParseAddr(gid), ReadsServed: 16}
}

func routeBetween(local, remote connectionInfo, network results.Network) (verbs.Route, error) {
	e := &endpoint{choice: &results.RDMAChoice{GIDIndex: 3}, network: network, device: &verbs.Device{ReadsIssued: 16}}
	e.choice.Tuning = e.tuning()
	return e.route(local, remote)
}

func TestWhenPacketsAreAddressedByGID(t *testing.T) {
	here, there, virtual := infiniBand("fe80::1", 1), infiniBand("fe80::2", 2), infiniBand("fe80::3", 3)
	virtual.NeedsGRH = true
	for name, c := range map[string]struct {
		local, remote connectionInfo
		network       results.Network
		global        bool
	}{
		"one InfiniBand subnet":   {here, there, results.Network{ServiceLevel: 3}, false},
		"this port requires it":   {virtual, there, results.Network{}, true},
		"the peer's requires it":  {here, virtual, results.Network{}, true},
		"two subnets":             {here, infiniBand("fec0:0:0:1::2", 2), results.Network{}, true},
		"a GID was set by hand":   {here, there, results.Network{GIDIndex: new(3)}, true},
		"a traffic class was set": {here, there, results.Network{TrafficClass: 106}, true},
		"RoCE":                    {roce("192.0.2.1", 1024), roce("198.51.100.1", 1024), results.Network{}, true},
	} {
		r, err := routeBetween(c.local, c.remote, c.network)
		if err != nil || r.Global != c.global || r.LID != c.remote.LID || r.GID != c.remote.Address.As16() || r.GIDIndex != 3 ||
			int(r.ServiceLevel) != c.network.ServiceLevel || int(r.TrafficClass) != c.network.TrafficClass {
			t.Errorf("%s: got %+v, %v", name, r, err)
		}
	}
}

func TestBothEndsKeepToTheLowerLimits(t *testing.T) {
	jumbo, plain := roce("192.0.2.1", 4096), roce("192.0.2.2", 1024)
	plain.ReadsServed = 4
	out, err := routeBetween(jumbo, plain, results.Network{})
	must(t, err)
	back, err := routeBetween(plain, jumbo, results.Network{})
	must(t, err)
	if out.MTU != 1024 || back.MTU != 1024 || out.ReadsIssued != 4 || back.ReadsServed != 4 || back.ReadsIssued != 16 {
		t.Errorf("got %+v and %+v", out, back)
	}
}

func TestPortsThatCannotMeet(t *testing.T) {
	_, err := routeBetween(infiniBand("fe80::1", 7), roce("192.0.2.2", 1024), results.Network{})
	wantError(t, err, "mlx5_0:1 (LID 7)", "mlx5_1:1 (192.0.2.2)", "--device")
	iwarp := roce("192.0.2.1", 0)
	iwarp.IWARP = true
	_, err = routeBetween(iwarp, roce("192.0.2.2", 1024), results.Network{})
	wantError(t, err, "one is iWARP and the other RoCE")
	_, err = routeBetween(roce("2001:db8::1", 1024), roce("192.0.2.2", 1024), results.Network{})
	wantError(t, err, "IPv4", "--gid-index")
}

func TestADeadPeerShowsWithinTheTimeout(t *testing.T) {
	for timeout := 3 * time.Second; timeout < time.Hour; timeout *= 2 {
		if exponent := ackTimeout(timeout); exponent < 14 || exponent > 18 || 2*silenceLimit+retryTime(exponent) > timeout*2/3 {
			t.Errorf("a timeout of %v gave the exponent %d", timeout, exponent)
		}
	}
}

func TestSettingsOutOfRange(t *testing.T) {
	_, err := Open(transport.Config{}, &results.RDMAChoice{Port: 1, GIDIndex: 256}, results.Network{ServiceLevel: 16, TrafficClass: -1})
	wantError(t, err, "--gid-index must be from 0 to 255", "--service-level must be from 0 to 15", "--traffic-class")
}

func TestErrorsGiveTheFix(t *testing.T) {
	wantError(t, explainDevice("rdmap16s27", verbs.ErrNoRC), "rdmap16s27", "RC", "--path mpi")
	wantError(t, explainDevice("mlx5_0", os.NewSyscallError("ibv_open_device", syscall.EACCES)), "permission denied", "/dev/infiniband")
	if advice := explainState(verbs.Port{State: verbs.PortInit}); !strings.Contains(advice, "subnet manager") {
		t.Errorf("a port without a LID %s", advice)
	}
	l := &link{owner: new(endpoint), local: infiniBand("fe80::1", 1), remote: infiniBand("fe80::2", 2)}
	for status, failure := range failures {
		wantError(t, l.describe(status, 0x81), "mlx5_0:1 (LID 1)", "(LID 2)", failure.name, "0x81", failure.advice)
	}
	wantError(t, l.describe(verbs.RetryExceeded, 0), "no answer", "partition")
	wantError(t, l.describe(99, 0), "status 99")
}

//go:build linux && cgo

package rdma

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/transport"
	"github.com/mpibench/mpibench/internal/transport/transporttest"
	"github.com/mpibench/mpibench/results"
)

func standInPort(a lab.Adapter) *results.RDMAChoice {
	choice := &results.RDMAChoice{Device: lab.AdapterDevice, Port: 1, Driver: a.Driver}
	if a.Ethernet {
		choice.GIDType = "RoCE v2"
	}
	return choice
}

func standInStar(t *testing.T, a lab.Adapter, memory int, settings results.RDMASettings) star {
	t.Helper()
	return starOf(t, 2, memory, func(cfg transport.Config) (transport.Transport, error) {
		return Open(cfg, standInPort(a), results.Network{RDMA: settings})
	})
}

// offerAlone sets up one rank as far as it goes without a peer.
func offerAlone(t *testing.T, a lab.Adapter, cfg transport.Config, network results.Network) (results.RDMATuning, error) {
	t.Helper()
	choice := standInPort(a)
	cfg.Ranks = 2
	opened, err := Open(cfg, choice, network)
	if err != nil {
		return choice.Tuning, err
	}
	defer opened.Close()
	_, err = opened.Allocate(1 << 20)
	must(t, err)
	_, err = opened.Offer([]int{1})
	return choice.Tuning, err
}

func conformOn(t *testing.T, a lab.Adapter, settings results.RDMASettings) {
	if _, inside := lab.OnAdapter(t, a); !inside {
		return
	}
	transporttest.Run(t, func(setup transport.Setup) (transport.Transport, error) {
		setup.Timeout = 3 * time.Second // the sooner to give up on the killed peer
		setup.Used.RDMA, setup.Network.RDMA = standInPort(a), settings
		return Driver.Open(setup)
	})
}

// The suites run side by side, since most of their time is a wait for the killed peer. Counting allocations
// rules out t.Parallel.
func TestConformanceOnEachAdapter(t *testing.T) {
	var suites sync.WaitGroup
	turns := make(chan struct{}, 4)
	start := func(name string, a lab.Adapter, settings results.RDMASettings) {
		suites.Go(func() {
			turns <- struct{}{}
			defer func() { <-turns }()
			t.Run(name, func(t *testing.T) { conformOn(t, a, settings) })
		})
	}
	for name, a := range lab.Adapters {
		start(name, a.With("dropped=0"), results.RDMASettings{})
	}
	start("three queue pairs", lab.Adapters["hns"], results.RDMASettings{QueuePairs: 3})
	suites.Wait()
}

func TestAnUnknownDriverIsNotTrustedToCopyInline(t *testing.T) {
	a := lab.Adapter{Driver: "newcomer", Settings: "reads_late=1"}
	if _, inside := lab.OnAdapter(t, a); !inside {
		return
	}
	s := standInStar(t, a, 64, results.RDMASettings{Inline: new(64)})
	for value := range byte(20) {
		s[0].memory[0] = value
		s[0].Send(1, s[0].memory[:8])
		must(t, s[:1].finish(t))
		s[0].memory[0] = 0xff
		s[1].Receive(0, s[1].memory[:8])
		must(t, s.finish(t))
		if s[1].memory[0] != value {
			t.Fatalf("sent %d, and received %d", value, s[1].memory[0])
		}
	}
}

func TestTheInlineSizeIsTheOneGranted(t *testing.T) {
	for name, want := range map[string]int{"ndr": 220, "bnxt": 96, "irdma": 96, "hns": 32, "hfi1": 0, "mana": 0} {
		t.Run(name, func(t *testing.T) {
			a := lab.Adapters[name]
			if _, inside := lab.OnAdapter(t, a); !inside {
				return
			}
			if used, err := offerAlone(t, a, transport.Config{}, results.Network{}); err != nil || used.Inline != want {
				t.Errorf("got %+v, %v", used, err)
			}
			_, err := offerAlone(t, a, transport.Config{}, results.Network{RDMA: results.RDMASettings{Inline: new(1000)}})
			wantError(t, err, "does not send 1000 bytes inline")
		})
	}
}

func TestSettingsReachTheAdapter(t *testing.T) {
	a := lab.Adapters["roce"].With("mtu=2048")
	folder, inside := lab.OnAdapter(t, a)
	if !inside {
		return
	}
	s := standInStar(t, a, randomTrafficBytes, results.RDMASettings{
		QueuePairs: 3, Inline: new(16), MTU: 1024, FlowLabel: 77, RelaxedOrdering: new(false),
	})
	want := results.RDMATuning{QueuePairs: 3, Inline: 16, TrafficClass: 106, FlowLabel: 77, Atomics: true, OrderedWrites: true}
	if used := s[0].choice; used.Tuning != want || used.MTU != 1024 {
		t.Errorf("saved %+v", used)
	}
	log := folder.Log()
	if strings.Count(log, "mtu=1024 service_level=0 traffic_class=106 flow_label=77") != 6 ||
		strings.Count(log, "inline=16") != 6 || strings.Contains(log, "relaxed=1") {
		t.Errorf("the adapter was told:\n%s", log)
	}
	testAtomics(t, s)
	testRandomTraffic(t, s)
	for _, l := range s[0].links {
		if l.sent == 0 {
			t.Error("a queue pair carried nothing")
		}
	}
	_, err := offerAlone(t, a, transport.Config{}, results.Network{RDMA: results.RDMASettings{MTU: 4096}})
	wantError(t, err, "--mtu 4096", "2048")
}

func testAtomics(t *testing.T, s star) {
	word := []byte("8 bytes!")
	copy(s[1].memory[8:], word)
	s[0].FetchAdd(1, s[0].memory[:8], 8)
	s[0].CompareSwap(1, s[0].memory[8:16], 8)
	must(t, s.finish(t))
	if !bytes.Equal(s[0].memory[:16], slices.Concat(word, word)) || !bytes.Equal(s[1].memory[8:16], word) {
		t.Errorf("fetched %q, and left %q", s[0].memory[:16], s[1].memory[8:16])
	}
}

func TestTheDefaultTrafficClassIsThatOfUCX(t *testing.T) {
	zero := results.Network{RDMA: results.RDMASettings{ZeroTrafficClass: true}}
	for _, c := range []struct {
		gidType, variable string
		network           results.Network
		want              int
	}{
		{"RoCE v2", "", results.Network{}, 106},
		{"RoCE v2", "auto", results.Network{}, 106},
		{"RoCE v2", "160", results.Network{}, 160},
		{"RoCE v2", "160", zero, 0},
		{"RoCE v2", "160", results.Network{TrafficClass: 8}, 8},
		{"", "", results.Network{}, 0},
	} {
		t.Setenv("UCX_IB_TRAFFIC_CLASS", c.variable)
		e := &endpoint{choice: &results.RDMAChoice{GIDType: c.gidType}, network: c.network}
		if got := e.trafficClass(); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestRelaxedOrdering(t *testing.T) {
	const roomForOne = "memlock=1500000"
	for name, c := range map[string]struct {
		settings                    string
		unordered, relaxed, ordered bool
	}{
		"both registrations":       {relaxed: true, ordered: true},
		"room for one":             {settings: roomForOne, unordered: true, relaxed: true},
		"room for one, with order": {settings: roomForOne, ordered: true},
		"only relaxed keys":        {settings: "relaxed_only=1", relaxed: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := lab.Adapters["ndr"].With(c.settings)
			if _, inside := lab.OnAdapter(t, a); !inside {
				return
			}
			used, err := offerAlone(t, a, transport.Config{Unordered: c.unordered}, results.Network{})
			if err != nil || used.RelaxedOrdering != c.relaxed || used.OrderedWrites != c.ordered {
				t.Errorf("got %+v, %v", used, err)
			}
		})
	}
}

func TestAFailureNamesTheAdaptersEvent(t *testing.T) {
	a := lab.Adapters["ndr"].With("event=8")
	if _, inside := lab.OnAdapter(t, a); !inside {
		return
	}
	s := standInStar(t, a, 8, results.RDMASettings{})
	s[0].Read(1, s[0].memory, 0)
	wantError(t, s.finish(t), "work request flushed", "standin0:1 reported a fatal error of the whole device")
}

func TestOnlyMembersOfThePartitionAreChosen(t *testing.T) {
	port := func(device string, keys ...results.PKey) results.RDMAPort {
		return results.RDMAPort{Device: device, Port: 1, Kind: results.PortInfiniBand, LinkLayer: "InfiniBand", PKeys: keys}
	}
	usual := results.PKey{Key: 0xffff}
	host := results.Host{Name: "n1", RDMAPorts: []results.RDMAPort{
		port("mlx5_0", usual), port("mlx5_1", usual, results.PKey{Index: 2, Key: 0x8007}),
	}}
	hosts, ranks := []results.Host{host, host}, make([]results.Placement, 2)
	must(t, choose(hosts, results.Network{RDMA: results.RDMASettings{PKey: 7}}, ranks))
	if got := ranks[1].RDMA; got.Device != "mlx5_1" || got.PKeyIndex != 2 || got.PKey != "0x8007" {
		t.Errorf("chose %+v", got)
	}
	wantError(t, choose(hosts, results.Network{RDMA: results.RDMASettings{PKey: 8}}, ranks), "n1", "partition 0x0008")
}

package switches_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

var subnets = flag.Int("subnets", 24, "how many simulated subnets to check")

// simulated is a fat tree that routes by destination, and in which streams share each cable evenly.
// Host K has LID K, and is reached through spine K modulo spines.
type simulated struct {
	idle
	random                  *rand.Rand
	leaves, spines, perLeaf int
	// slow is a cable that carries a share of the rate and shows no fault, and slowHost sends at half the rate.
	slow     uplink
	share    float64
	slowHost string
}

// uplink is a cable, by its leaf and its spine. Both count from 1.
type uplink struct{ leaf, spine int }

func (s *simulated) leafOf(lid int) int  { return (lid-1)/s.perLeaf + 1 }
func (s *simulated) spineTo(lid int) int { return lid%s.spines + 1 }

// crossed returns the cable that a pair goes up and the one that it comes down, or zeros within a leaf.
func (s *simulated) crossed(p results.Pair) (cables [2]uplink) {
	var from, to int
	_, _ = fmt.Sscanf(p.From+p.To, "n%dn%d", &from, &to)
	if s.leafOf(from) == s.leafOf(to) {
		return cables
	}
	return [2]uplink{{s.leafOf(from), s.spineTo(to)}, {s.leafOf(to), s.spineTo(to)}}
}

func (s *simulated) Measure(_ context.Context, round []results.Pair, _ bool) error {
	streams := [2]map[uplink]float64{{}, {}}
	for _, p := range round {
		for way, cable := range s.crossed(p) {
			streams[way][cable]++
		}
	}
	for i, p := range round {
		share := 1.0
		for way, cable := range s.crossed(p) {
			switch cable {
			case uplink{}:
			case s.slow:
				share = min(share, s.share/streams[way][cable])
			default:
				share = min(share, 1/streams[way][cable])
			}
		}
		if p.From == s.slowHost {
			share = min(share, 0.5)
		}
		round[i].BandwidthMBPerS = 12000 * share * (1 - s.random.Float64()/50)
		round[i].LatencyMicroseconds, round[i].MeanMicroseconds = 1, 1
	}
	time.Sleep(700 * time.Millisecond)
	return nil
}

func (s *simulated) subnet() results.Subnet {
	subnet, hosts := results.Subnet{Source: "login", Watched: time.Minute}, s.leaves*s.perLeaf
	port := func(kind string, node, port int) results.SubnetPort {
		return results.SubnetPort{Node: fmt.Sprint(kind, node), Port: port, LID: node}
	}
	cable := func(a, b results.SubnetPort) {
		subnet.Cables = append(subnet.Cables, results.Cable{Ends: [2]results.SubnetPort{a, b}, Lanes: 4, Speed: "EDR"})
	}
	addSwitch := func(name string, portTo func(lid int) int) {
		node := results.SubnetNode{GUID: name, Kind: results.NodeSwitch, Description: name, Routes: []byte{0}}
		for lid := 1; lid <= hosts; lid++ {
			node.Routes = append(node.Routes, byte(portTo(lid)))
		}
		subnet.Nodes = append(subnet.Nodes, node)
	}
	for lid := 1; lid <= hosts; lid++ {
		name := fmt.Sprint("n", lid)
		subnet.Nodes = append(subnet.Nodes, results.SubnetNode{GUID: name, Kind: results.NodeAdapter, Description: name + " mlx5_0"})
		cable(port("n", lid, 1), port("leaf", s.leafOf(lid), (lid-1)%s.perLeaf+1))
	}
	for leaf := 1; leaf <= s.leaves; leaf++ {
		addSwitch(fmt.Sprint("leaf", leaf), func(lid int) int {
			if s.leafOf(lid) == leaf {
				return (lid-1)%s.perLeaf + 1
			}
			return s.perLeaf + s.spineTo(lid)
		})
	}
	for spine := 1; spine <= s.spines; spine++ {
		addSwitch(fmt.Sprint("spine", spine), s.leafOf)
		for leaf := 1; leaf <= s.leaves; leaf++ {
			cable(port("leaf", leaf, s.perLeaf+spine), port("spine", spine, leaf))
		}
	}
	return subnet
}

func (s *simulated) check(t *testing.T) *results.Result {
	var hosts []string
	for lid := range s.leaves * s.perLeaf {
		hosts = append(hosts, fmt.Sprint("n", lid+1))
	}
	result := newCheck(hosts)
	result.Scan.Cabling = &results.Cabling{Subnets: []results.Subnet{s.subnet()}}
	synctest.Test(t, func(t *testing.T) {
		if err := pairs.Run(t.Context(), s, result, func(float64, string) {}); err != nil {
			t.Fatal(err)
		}
	})
	return result
}

// Most of these trees are oversubscribed, so streams slow each other in sound ones too.
func TestRoutesNameTheSlowCableAndNoOther(t *testing.T) {
	planted, named := 0, 0
	for seed := range uint64(*subnets) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := &simulated{random: random, leaves: 3 + random.IntN(4), spines: 1 + random.IntN(3), perLeaf: 3 + random.IntN(3)}
		if seed%4 > 0 {
			s.slow, s.share = uplink{1 + random.IntN(s.leaves), 1 + random.IntN(s.spines)}, 0.1+0.6*random.Float64()
			planted++
		}
		if seed%3 == 0 {
			s.slowHost = fmt.Sprint("n", 1+random.IntN(s.leaves*s.perLeaf))
		}
		v := health.Judge(s.check(t))
		var links []string
		messages := ""
		for _, f := range v.Findings {
			messages += f.Message + " "
			for _, link := range f.Links {
				links = append(links, link.Ends[0].Name+" "+link.Ends[1].Name)
			}
		}
		isNamed := slices.Equal(links, []string{fmt.Sprintf("leaf%d spine%d", s.slow.leaf, s.slow.spine)})
		if isNamed {
			named++
		} else if s.slow != (uplink{}) {
			t.Logf("seed %d, %+v: not named in %.600s", seed, *s, messages)
		}
		if !isNamed && links != nil || slices.ContainsFunc(v.Failing, func(host string) bool { return host != s.slowHost }) {
			t.Errorf("seed %d, %+v: blamed %q and %v", seed, *s, links, v.Failing)
		}
	}
	t.Logf("%d of %d slow cables were named", named, planted)
	if 20*named < 19*planted {
		t.Error("that is under 19 in 20")
	}
}

// In a large tree, streams of one round often meet on a cable, and so do retests.
func TestOneSlowCableAmongManyHosts(t *testing.T) {
	for slow, want := range map[uplink]string{{}: "healthy", {11, 7}: "faulty bad-link leaf11:23"} {
		s := &simulated{random: rand.New(rand.NewPCG(1, 1)), leaves: 16, spines: 16, perLeaf: 16, slow: slow, share: 0.25}
		v := health.Judge(s.check(t))
		got := string(v.Outcome)
		for _, f := range v.Findings {
			got += " " + f.Code
			for _, link := range f.Links {
				got += " " + link.Ends[0].Label
			}
		}
		if got != want || len(v.Passed) != len(v.Hosts) {
			t.Errorf("got %q with %d hosts passed, want %q and all", got, len(v.Passed), want)
		}
	}
}

// idle is the part of a tester whose hosts all stay up.
type idle struct{}

func (idle) Trace(context.Context, []results.Pair)      {}
func (idle) Lost(string) error                          { return nil }
func (idle) OwnTrouble(context.Context) error           { return nil }
func (idle) CountFlaps(context.Context, []results.Port) {}

// newCheck plans a check of hosts that each have one InfiniBand port.
func newCheck(hosts []string) *results.Result {
	scan := &results.Scan{Hosts: hosts, Path: results.PathRDMA, Budget: 5 * time.Minute}
	result := &results.Result{Kind: results.KindCheck, Complete: true, Scan: scan}
	for _, host := range hosts {
		port := results.RDMAPort{Device: "mlx5_0", Port: 1, Kind: results.PortInfiniBand, State: results.PortActive}
		result.Hosts = append(result.Hosts, results.Host{Name: host, RDMAPorts: []results.RDMAPort{port}})
		scan.Ports = append(scan.Ports, results.Port{Host: host, Device: port.Name(), Network: "ib"})
	}
	return result
}

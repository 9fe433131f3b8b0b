package pairs

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// threeLeaves has two spines, and cables that are twice as fast as a host.
func threeLeaves(seed uint64) *routers {
	return &routers{random: rand.New(rand.NewPCG(seed, 3)), perLeaf: 2, leaves: 3, spines: 2, rate: 2}
}

func TestEveryCableOfASlowSpineIsNamedOrSaidToBeUncovered(t *testing.T) {
	for seed := range uint64(12) {
		n := threeLeaves(seed)
		n.leaves, n.rates = 3+int(seed%3), map[hop]float64{}
		for leaf := range n.leaves {
			maps.Copy(n.rates, bothWays(spineCable(leaf, 1), 0.25))
		}
		_, v := checkRouted(t, n, simulated{}, results.Scan{})
		text := messages(v)
		for leaf := range n.leaves {
			if ends := spineCable(leaf, 1).addresses(); !strings.Contains(text, "and "+ends[1]) {
				t.Errorf("seed %d: nothing is said of %v: %s", seed, ends, text)
			}
		}
		singles := slices.DeleteFunc(badLinks(v), func(f results.Finding) bool { return len(f.Links) != 1 })
		if len(v.Failing) > 0 || len(singles) > 1 && !strings.Contains(text, "No flow through that switch did well") {
			t.Errorf("seed %d: %s", seed, text)
		}
	}
}

func TestCablesOfTwoSpinesShareNoSwitchAndAreBadTheWaysThatTheyAre(t *testing.T) {
	for seed := range uint64(8) {
		n := threeLeaves(seed)
		n.leaves, n.rates = 4, bothWays(spineCable(0, 0), 0.25)
		n.rates[hop{spineCable(2, 1), true}] = 0.25
		_, v := checkRouted(t, n, simulated{}, results.Scan{})
		for _, f := range badLinks(v) {
			isBoth := n.isNamedBy(spineCable(0, 0), f.Links[0])
			if strings.Contains(f.Message, "share a switch") || strings.Contains(f.Message, "both ways") && !isBoth ||
				isBoth && !strings.Contains(f.Message, "both ways") && !strings.Contains(f.Message, "the other way") {
				t.Errorf("seed %d: %s", seed, f.Message)
			}
		}
		if len(badLinks(v)) == 0 {
			t.Errorf("seed %d: %s", seed, messages(v))
		}
	}
}

func TestACableIsBadBothWaysThoughItsAcknowledgementsTakeItToo(t *testing.T) {
	for seed := range uint64(4) {
		n := threeLeaves(seed)
		n.isSymmetric, n.rates = true, bothWays(spineCable(0, 0), 0.25)
		_, v := checkRouted(t, n, simulated{}, results.Scan{})
		if !namesOnly(n, v, spineCable(0, 0)) || !strings.Contains(messages(v), "both ways") {
			t.Errorf("seed %d: %s", seed, messages(v))
		}
	}
}

func TestASmallerMTUThatRoutersReportIsAWarning(t *testing.T) {
	bad, named := spineCable(2, 1), 0
	for seed := range uint64(10) {
		n := threeLeaves(seed)
		n.reportedMTUs = bothWays(bad, 1400)
		_, v := checkRouted(t, n, simulated{}, results.Scan{})
		found := badLinks(v)
		isBad := func(l results.Link) bool { return n.isNamedBy(bad, l) }
		if v.Outcome != health.Healthy || len(found) != 1 || !strings.Contains(found[0].Message, "1,400 bytes") ||
			found[0].Links != nil && !slices.ContainsFunc(found[0].Links, isBad) {
			t.Errorf("seed %d: %s", seed, messages(v))
		}
		if namesOnly(n, v, bad) {
			named++
		}
	}
	if named < 8 {
		t.Errorf("it was named in only %d of 10", named)
	}
	n := threeLeaves(0)
	n.reportedMTUs = bothWays(bad, 1400)
	maps.Copy(n.reportedMTUs, bothWays(spineCable(2, 0), 1400))
	if _, v := checkRouted(t, n, simulated{}, results.Scan{}); len(v.Findings) > 0 {
		t.Errorf("where all routes are alike: %s", messages(v))
	}
}

func TestABadCableIsNoReasonToDrainAHostBehindIt(t *testing.T) {
	drained := 0
	for seed := range uint64(6) {
		n := threeLeaves(seed)
		n.rates = bothWays(spineCable(1, 0), 0.25)
		r, v := checkRouted(t, n, simulated{faults: []fault{from("n3").slowedTo(0.4)}}, results.Scan{})
		got := view.DrainCommand(r, v)
		if got == "" || len(badLinks(v)) == 0 {
			t.Logf("seed %d: %s", seed, messages(v))
			continue
		}
		drained++
		if !strings.HasSuffix(got, "'mpibench: slow-sender'") {
			t.Errorf("seed %d: got %s", seed, got)
		}
	}
	if drained == 0 {
		t.Error("no check found both faults")
	}
}

func TestThinUplinksAreThoseOfTheTracedGroups(t *testing.T) {
	for seed := range uint64(6) {
		n := threeLeaves(seed)
		n.rate = 0.65
		_, v := checkRouted(t, n, simulated{}, results.Scan{})
		if text := messages(v); !strings.Contains(text, health.Oversubscribed) || strings.Contains(text, "The link between") ||
			v.Groups != nil && fmt.Sprint(v.Groups.Hosts) != fmt.Sprint(v.Routes[0].Groups) {
			t.Errorf("seed %d, groups %+v: %s", seed, v.Groups, text)
		}
	}
}

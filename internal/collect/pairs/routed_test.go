package pairs

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

var (
	drawnNetworks = flag.Int("networks", 100, "how many routed networks the simulation draws")
	// A longer budget only makes the survey longer, and the simulation with it.
	largeBudget = flag.Duration("budget", 75*time.Second, "the budget of the check of 1,024 routed hosts")
)

func checkRouted(t *testing.T, n *routers, cluster simulated, plan results.Scan) (*results.Result, health.Verdict) {
	t.Helper()
	if n.random == nil {
		n.random = rand.New(rand.NewPCG(1, 2))
	}
	cluster.routers, cluster.random = n, n.random
	plan.Hosts = n.hosts()
	if plan.Budget == 0 {
		plan.Budget = 5 * time.Minute
	}
	return cluster.check(t, plan)
}

func spineCable(leaf, spine int) cable { return cable{lower: router{0, leaf}, upper: router{1, spine}} }

func badLinks(v health.Verdict) []results.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f results.Finding) bool { return f.Code != health.BadLink })
}

// namesOnly reports whether a verdict blames one cable, and no other link.
func namesOnly(n *routers, v health.Verdict, c cable) bool {
	found := badLinks(v)
	return len(found) > 0 && !slices.ContainsFunc(found, func(f results.Finding) bool {
		return len(f.Links) != 1 || !n.isNamedBy(c, f.Links[0])
	})
}

func messages(v health.Verdict) string {
	text := string(v.Outcome)
	for _, f := range v.Findings {
		text += "\n" + f.Code + ": " + f.Message
	}
	return text
}

func roundsOf(r *results.Result) int { return r.Pairs[len(r.Pairs)-1].Round }

func TestABadCableIsNamedAndItsHostsPass(t *testing.T) {
	bad, core := spineCable(2, 1), cable{lower: router{1, 2}, upper: router{2, 1}}
	second := cable{router{0, 2}, router{1, 1}, 1}
	for name, c := range map[string]struct {
		routers
		plan  results.Scan
		cable cable
		says  string
	}{
		"slow":             {routers: routers{rates: bothWays(bad, 0.1)}, says: "(other routes: 9"},
		"slow one way":     {routers: routers{rates: map[hop]float64{{bad, false}: 0.5}}, says: "towards 10.10.1.4."},
		"lossy":            {routers: routers{losses: bothWays(bad, 0.02)}, says: "both ways"},
		"small MTU":        {routers: routers{mtus: bothWays(bad, 1500)}, says: "over 1,500 bytes"},
		"among thin ones":  {routers: routers{rate: 0.4, rates: bothWays(bad, 0.1)}, says: "(other routes: 38"},
		"one of two":       {routers: routers{parallel: 2, rates: bothWays(second, 0.1)}, cable: second},
		"to a core":        {routers: routers{spines: 2, leaves: 6, pods: 3, rates: bothWays(core, 0.1)}, cable: core},
		"the only uplink":  {routers: routers{spines: 1, losses: bothWays(spineCable(2, 0), 0.02)}, cable: spineCable(2, 0)},
		"loopbacks":        {routers: routers{answers: byLoopback, rates: bothWays(bad, 0.1)}, says: "may not be those"},
		"outbound ports":   {routers: routers{answers: byOutboundPort, rates: bothWays(bad, 0.1)}},
		"rationed answers": {routers: routers{unanswered: 0.15, rates: bothWays(bad, 0.1)}},
		"several streams":  {routers: routers{rates: bothWays(bad, 0.1)}, plan: results.Scan{Streams: 4}},
		"datagrams only":   {routers: routers{choosesOwnPorts: true, losses: bothWays(bad, 0.02)}},
		"against good":     {routers: routers{rates: bothWays(bad, 0.1)}, plan: results.Scan{Against: []string{"n1", "n3"}}},
	} {
		t.Run(name, func(t *testing.T) {
			n := &c.routers
			n.perLeaf, n.leaves, n.spines, n.rate = 2, max(n.leaves, 4), cmp.Or(n.spines, 4), cmp.Or(n.rate, 2)
			r, v := checkRouted(t, n, simulated{}, c.plan)
			t.Logf("%d rounds, %d traces: %s", roundsOf(r), n.traces, messages(v))
			if !namesOnly(n, v, cmp.Or(c.cable, bad)) || v.Outcome != health.Faulty || len(v.Passed) != len(n.hosts()) {
				t.Fatalf("only %v passed, or the cable %v is not named", v.Passed, cmp.Or(c.cable, bad).addresses())
			}
			if !strings.Contains(badLinks(v)[0].Message, c.says) {
				t.Errorf("it does not say %q", c.says)
			}
		})
	}
}

func TestARetestKeepsItsFlowAndASavedCheckIsJudgedAlike(t *testing.T) {
	n := &routers{perLeaf: 2, leaves: 3, spines: 4, rate: 2, rates: bothWays(spineCable(1, 3), 0.1)}
	r, v := checkRouted(t, n, simulated{}, results.Scan{})
	isKnown, retests := map[string]bool{}, 0
	for _, p := range r.Pairs {
		if p.Flow == nil {
			continue
		}
		flow := fmt.Sprint(p.From, p.To, p.Flow.Stream.SourcePort, p.Flow.Stream.DestinationPort)
		if p.Retest && p.Purpose == results.PurposeRoute {
			if retests++; !isKnown[flow] {
				t.Errorf("round %d retests ports that had not been measured", p.Round)
			}
		}
		isKnown[flow] = true
	}
	want := []results.Link{{Ends: [2]results.LinkEnd{
		{Label: "10.10.3.2", Address: "10.10.3.2"}, {Label: "10.10.3.3", Address: "10.10.3.3"},
	}}}
	if len(v.Findings) != 1 || !slices.Equal(v.Findings[0].Links, want) || retests < 3 ||
		!slices.Equal(v.Findings[0].Hosts, []string{"n3", "n4"}) {
		t.Errorf("after %d retests: %+v", retests, v.Findings)
	}
	var file bytes.Buffer
	if err := r.Write(&file); err != nil {
		t.Fatal(err)
	}
	saved, err := results.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff(v.Findings, health.Judge(saved).Findings); diff != "" {
		t.Errorf("the saved check is judged otherwise:\n%s", diff)
	}
}

func TestBetweenTwoLeavesBothCablesOfASpineAreGiven(t *testing.T) {
	n := &routers{perLeaf: 2, leaves: 2, spines: 4, rate: 2, rates: bothWays(spineCable(1, 2), 0.1)}
	_, v := checkRouted(t, n, simulated{}, results.Scan{})
	found := badLinks(v)
	if len(found) != 1 || len(found[0].Links) != 2 || !strings.Contains(found[0].Message, "in any of them") ||
		!slices.ContainsFunc(found[0].Links, func(l results.Link) bool { return n.isNamedBy(spineCable(1, 2), l) }) {
		t.Error(messages(v))
	}
}

func TestALinkThatCannotBeSeenIsReportedWithItsGroup(t *testing.T) {
	bad := cable{router{0, 2}, router{1, 1}, 0}
	for name, c := range map[string]struct {
		routers
		why string
	}{
		"silent routers": {routers{answers: never, rates: bothWays(bad, 0.1)}, "do not answer"},
		"a bond":         {routers{parallel: 2, isBonded: true, rates: bothWays(bad, 0.1)}, "bond"},
		"silent spines":  {routers{answers: onlyLeaves, losses: bothWays(bad, 0.02)}, "do not answer"},
	} {
		n := &c.routers
		n.perLeaf, n.leaves, n.spines, n.rate = 2, 4, 3, 2
		r, v := checkRouted(t, n, simulated{}, results.Scan{})
		t.Logf("%s, %d rounds: %s", name, roundsOf(r), messages(v))
		found := badLinks(v)
		if len(found) != 1 || len(v.Failing) > 0 || found[0].Links != nil || !slices.Equal(found[0].Hosts, []string{"n5", "n6"}) {
			t.Fatalf("%s: got %+v", name, v.Findings)
		}
		for _, want := range []string{"%) between n[5-6] and the other groups", "could not be named", c.why} {
			if !strings.Contains(found[0].Message, want) {
				t.Errorf("%s: it does not say %q", name, want)
			}
		}
	}
}

func TestACheckThatLeavesALinkUntestedIsNotHealthy(t *testing.T) {
	n := &routers{perLeaf: 1, leaves: 2, spines: 32, rate: 2}
	_, v := checkRouted(t, n, simulated{}, results.Scan{Budget: 10 * time.Second})
	if v.Outcome != health.Undecided || v.Routes[0].LinksCovered >= v.Routes[0].Links {
		t.Errorf("with too little time, covered %+v: %s", v.Routes, messages(v))
	}
	_, v = checkRouted(t, n, simulated{}, results.Scan{})
	if v.Outcome != health.Healthy || v.Routes[0].LinksCovered != 2*2*32 {
		t.Errorf("with enough time, covered %+v: %s", v.Routes, messages(v))
	}
}

func TestAFlatNetworkKeepsNoFlows(t *testing.T) {
	r, v := (&simulated{}).check(t, results.Scan{Hosts: hostNames(8)})
	if r.Scan.Traces != nil || v.Routes != nil || slices.ContainsFunc(r.Pairs, func(p results.Pair) bool { return p.Flow != nil }) {
		t.Errorf("it has %d traces, and the routes %+v", len(r.Scan.Traces), v.Routes)
	}
}

// drawNetwork makes a sound network of three leaves or more. One in three is oversubscribed.
func drawNetwork(seed uint64) (*routers, simulated) {
	random := rand.New(rand.NewPCG(seed, 16))
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	n := &routers{
		random: random, perLeaf: pick(1, 2, 2, 4), leaves: pick(3, 4, 6), spines: pick(2, 2, 3, 4), parallel: pick(1, 1, 1, 2),
		rate: float64(pick(4, 10, 10, 20, 40, 40)) / 10, answers: answers(pick(0, 0, 0, 1)), unanswered: float64(pick(0, 0, 2)) / 100,
	}
	if n.leaves == 6 && random.IntN(2) == 0 {
		n.pods, n.spines, n.perLeaf = 3, 2, max(n.perLeaf, 2)
	}
	if n.answers == byLoopback {
		n.parallel = 1
	}
	return n, simulated{noise: float64(pick(0, 0, 2, 5)) / 100}
}

func (n *routers) String() string {
	return fmt.Sprintf("%d leaves of %d, %d spines, %d pods, %d parallel, rate %v, answers %d, rates %v, losses %v",
		n.leaves, n.perLeaf, n.spines, n.pods, n.parallel, n.rate, n.answers, n.rates, n.losses)
}

func TestNoBadCableEndsHealthyOrDrainsASoundHost(t *testing.T) {
	named := 0
	for seed := range uint64(*drawnNetworks) {
		n, cluster := drawNetwork(seed)
		if seed%10 == 9 {
			n.answers = answers(int(onlyLeaves) + n.random.IntN(2))
			n.pods, n.parallel, n.spines = 0, 1, 2
		}
		bad := n.anyCable()
		if n.random.IntN(2) == 0 {
			n.rates = bothWays(bad, min(n.rate, 1)*(0.1+n.random.Float64()/2))
		} else {
			n.losses = bothWays(bad, 0.01+n.random.Float64()/25)
		}
		if way := (hop{bad, n.random.IntN(2) == 0}); n.random.IntN(3) == 0 {
			delete(n.rates, way)
			delete(n.losses, way)
		}
		var victims []string
		if host := n.hosts()[n.random.IntN(len(n.hosts()))]; n.perLeaf > 1 && n.random.IntN(2) == 0 {
			kinds := []fault{from(host).slowedTo(0.3), to(host).slowedTo(0.3), from(host).has(func(p *results.Pair) {
				p.Datagrams.Lost += p.Datagrams.Sent / 100
			})}
			cluster.faults, victims = []fault{kinds[n.random.IntN(len(kinds))]}, []string{host}
		}
		_, v := checkRouted(t, n, cluster, results.Scan{})
		isWrong := func(f results.Finding) bool {
			return f.Links != nil && !slices.ContainsFunc(f.Links, func(l results.Link) bool { return n.isNamedBy(bad, l) })
		}
		switch {
		case v.Outcome == health.Healthy || slices.ContainsFunc(v.Findings, isWrong) ||
			slices.ContainsFunc(v.Failing, func(host string) bool { return !slices.Contains(victims, host) }):
			t.Errorf("seed %d, %v, bad hosts %v: %s", seed, n, victims, messages(v))
		case len(v.Failing) == len(victims) && (namesOnly(n, v, bad) || n.answers >= onlyLeaves && len(badLinks(v)) > 0):
			named++
		default:
			t.Logf("not named: seed %d, %v, bad hosts %v: %s", seed, n, victims, messages(v))
		}
	}
	t.Logf("%d of %d were named in full", named, *drawnNetworks)
	if 100*named < 95**drawnNetworks {
		t.Error("too few")
	}
}

// The rounds are compared with those of the same network when nothing can be traced, as on other systems.
func TestASoundRoutedNetworkBlamesNoCableAndTakesFewMoreRounds(t *testing.T) {
	var healthy, rounds, roundsUntraced, longer int
	for seed := range uint64(*drawnNetworks) {
		n, cluster := drawNetwork(seed)
		r, v := checkRouted(t, n, cluster, results.Scan{})
		if len(badLinks(v)) > 0 || len(v.Failing) > 0 {
			t.Errorf("seed %d, %v: %s", seed, n, messages(v))
		}
		if v.Outcome == health.Healthy {
			healthy++
		} else {
			t.Logf("seed %d, %v: %.400s", seed, n, messages(v))
		}
		cluster.cannotTrace = true
		untraced, _ := checkRouted(t, n, cluster, results.Scan{})
		rounds, roundsUntraced = rounds+roundsOf(r), roundsUntraced+roundsOf(untraced)
		if 2*roundsOf(r) > 3*roundsOf(untraced) {
			longer++
			t.Logf("seed %d, %v: %d rounds against %d", seed, n, roundsOf(r), roundsOf(untraced))
		}
	}
	t.Logf("%d of %d were healthy, in %.2f times the rounds; %d took over 1.5 times", healthy, *drawnNetworks,
		float64(rounds)/float64(roundsUntraced), longer)
	if 100*healthy < 90**drawnNetworks || 4*rounds > 5*roundsUntraced {
		t.Error("too many were not healthy, or they took too long")
	}
}

func TestOneBadCableAmong1024HostsAnd32SpinesIsNamedWithinTheDefaultBudget(t *testing.T) {
	bad := spineCable(20, 7)
	n := &routers{perLeaf: 32, leaves: 32, spines: 32, rate: 1, rates: bothWays(bad, 0.5)}
	r, v := checkRouted(t, n, simulated{noise: 0.02}, results.Scan{Budget: *largeBudget})
	took := r.Pairs[len(r.Pairs)-1].Started.Sub(r.Pairs[0].Started)
	t.Logf("%d tests in %v covered %+v of %v links: %.1500s", len(r.Pairs), took, v.Routes[0].LinksCovered, v.Routes[0].Links, messages(v))
	if !namesOnly(n, v, bad) || len(v.Failing) > 0 || v.Routes[0].LinksCovered != 2*32*32 || took > *largeBudget {
		t.Error("the cable was not named, or the rest were not covered")
	}
}

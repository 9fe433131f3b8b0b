package pairs

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

func checkAgainstSpecification(t *testing.T, text string, faults ...fault) health.Verdict {
	t.Helper()
	_, v := (&simulated{faults: faults}).checkWith(t, &results.Result{
		Scan: &results.Scan{Hosts: hostNames(6)}, Specification: &results.Specification{Name: "spec.yaml", Text: text},
	})
	return v
}

func TestSpecificationReplacesTheBestPorts(t *testing.T) {
	const text = "groups:\n- ports: [{name: eth0, min-bandwidth: 500Mbit/s, max-latency: 30us}]\n"
	v := checkAgainstSpecification(t, text, from("n2").slowedTo(0.6), from("n3").slowedTo(0.5), at("n5").delayed(15))
	wantBlamed(t, v, line(health.BelowExpected, "n3"), line(health.HighLatency, "n5"))
	if want := (health.Expectation{LeastMbit: 500, MostMicroseconds: 30,
		Source: health.FromSpecification}); v.Ports[1].Expected != want {
		t.Errorf("it expects %+v, want %+v", v.Ports[1].Expected, want)
	}
}

func TestAWaivedPortPassesAndItsLikeDoesNot(t *testing.T) {
	const text = "groups:\n- ports: [eth0]\nwaivers:\n- {code: slow-sender, hosts: n2, reason: " +
		"a new cable is on order}\n"
	v := checkAgainstSpecification(t, text, from("n2").slowedTo(0.5))
	if v.Outcome != health.Healthy || v.Ports[1].State != health.PortWaived ||
		!strings.Contains(v.Findings[0].Message, "on order") {
		t.Errorf("got %s, %+v", v.Outcome, v.Findings)
	}
	v = checkAgainstSpecification(t, text, among([]string{"n2", "n4"}, from).slowedTo(0.5))
	wantBlamed(t, v, line(health.SlowSender, "n4"))
}

func TestRacksAreJudgedApartAndALonePortAtALowerRateIsNot(t *testing.T) {
	hosts := hostNames(12)
	for slowHosts, want := range map[int][]string{
		4: {line(health.SlowSender, "n12")},
		1: {line(health.SlowReceiver, "n1"), line(health.SlowSender, "n1", "n12")},
	} {
		// n12 keeps up with the slower rack, but not with its own.
		cluster := &simulated{faults: []fault{among(hosts[:slowHosts], at).slowedTo(0.4), from("n12").slowedTo(0.6)}}
		plan := results.Scan{Hosts: hosts, Ports: cluster.portsOf(hosts)}
		for i := range plan.Ports {
			plan.Ports[i].LineRateMbit = 1000
			if i < slowHosts {
				plan.Ports[i].LineRateMbit = 400
			}
		}
		_, v := cluster.check(t, plan)
		wantBlamed(t, v, want...)
	}
}

func TestAWholeRailThatIsSlowDrainsNobody(t *testing.T) {
	cluster := &simulated{rails: 3, faults: []fault{selector(anywhere).on(1).slowedTo(0.5)}}
	_, v := cluster.check(t, results.Scan{Hosts: hostNames(6)})
	if wantBlamed(t, v, line(health.BelowExpected, hostNames(6)...)); len(v.Failing) > 0 ||
		v.Findings[0].Ports[0] != "n1:eth1" {
		t.Errorf("it drains %v, and names %v", v.Failing, v.Findings[0].Ports)
	}
}

func TestAHostThatIsSlowOnlyOnAllPortsAtOnce(t *testing.T) {
	_, v := (&simulated{rails: 4, faults: []fault{at("n3").together().slowedTo(0.5)}}).check(t,
		results.Scan{Hosts: hostNames(8)})
	wantBlamed(t, v, line(health.SlowTogether, "n3"))

	_, v = (&simulated{rails: 4, faults: []fault{selector(anywhere).together().slowedTo(0.5)}}).check(t,
		results.Scan{Hosts: hostNames(8)})
	if wantBlamed(t, v, line(health.SlowTogether, hostNames(8)...)); v.Outcome != health.Healthy {
		t.Errorf("hosts that are all built so are %s", v.Outcome)
	}
}

func TestWrongDataThatIsSeenOnceFailsThePairAndDrainsNeither(t *testing.T) {
	once := from("n2").during(2, 2).has(func(p *results.Pair) { p.Error = "rank 1 failed: wrong data: byte 5 of 8" })
	result, v := (&simulated{faults: []fault{once}}).check(t, results.Scan{Hosts: hostNames(6)})
	if wantBlamed(t, v, line(health.WrongData, "n1", "n2")); len(v.Failing) > 0 || v.Outcome != health.Faulty {
		t.Errorf("it is %s, and drains %v", v.Outcome, v.Failing)
	}
	if !slices.ContainsFunc(result.Pairs, func(p results.Pair) bool {
		return p.Retest && p.From == "n2" &&
			p.To != "n1"
	}) {
		t.Error("n2 was not tried with another peer")
	}
}

func TestTheCoordinatorsTroubleDrainsNobody(t *testing.T) {
	cluster := &simulated{
		deaths: map[string]int{"n1": 20}, trouble: errors.New("it was paused"),
		faults: []fault{from("n3").slowedTo(0.5)},
	}
	_, v := cluster.check(t, results.Scan{Hosts: hostNames(6), Soak: time.Minute})
	if v.Outcome != health.Undecided || len(v.Failing)+len(v.Passed) > 0 || v.Findings[0].Code != health.OwnTrouble {
		t.Errorf("got %s, failing %v, %+v", v.Outcome, v.Failing, v.Findings)
	}
}

// Retests that run together must not convict the hosts of a switch whose uplink they fill between them.
func TestHostsBehindAThinUplinkThatNothingShowsAreNotDrained(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 8))
		hosts := hostNames(128)
		leaf := shuffled(random, hosts)[:24]
		_, v := (&simulated{random: random, faults: []fault{uplink(leaf, 1)}}).check(t,
			results.Scan{Hosts: hosts, Budget: time.Minute})
		if len(v.Failing) > 0 {
			t.Errorf("seed %d: it drains %v", seed, v.Failing)
		}
	}
}

func TestThousandsOfLostHostsAreOneFinding(t *testing.T) {
	r := &results.Result{Kind: results.KindCheck, Complete: true, Scan: &results.Scan{Hosts: hostNames(2002)}}
	for i, host := range r.Scan.Hosts[2:] {
		why := fmt.Sprintf("ssh: connect to host %s (10.0.%d.%d) port 22: No route to host", host, i/250, i%250)
		r.Scan.Lost = append(r.Scan.Lost, results.LostHost{Host: host, Error: why})
	}
	r.Pairs = []results.Pair{{From: "n1", To: "n2", BandwidthMBPerS: 100}, {From: "n2", To: "n1", BandwidthMBPerS: 100}}
	v := health.Judge(r)
	var text strings.Builder
	if err := view.Check(r, v).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Count(text.String(), "\n"); len(v.Findings) != 1 || len(v.Failing) != 2000 || lines > 150 {
		t.Errorf("%d findings drain %d hosts, in %d lines", len(v.Findings), len(v.Failing), lines)
	}
}

func TestTheMapMarksTheFailingHostsWhenTheyAreMost(t *testing.T) {
	result, v := (&simulated{faults: []fault{among(hostNames(6), from).slowedTo(0.3)}}).check(t,
		results.Scan{Hosts: hostNames(8)})
	var text strings.Builder
	if err := view.Check(result, v).WriteText(&text); err != nil {
		t.Fatal(err)
	}
	if marked := strings.Count(text.String(), " #"); marked != 6*7 {
		t.Errorf("%d cells are marked as slow, want 42:\n%s", marked, &text)
	}
}

func TestAFlappingPortDoesNotHideAFaultOfTheWholeNetwork(t *testing.T) {
	cluster := &simulated{flaps: map[string]int{"n2:eth0": 3}}
	_, v := cluster.check(t, results.Scan{Hosts: hostNames(6), MinBandwidthMbit: 2000})
	wantBlamed(t, v, line(health.BelowExpected, hostNames(6)...), line(health.Intermittent, "n2"))
}

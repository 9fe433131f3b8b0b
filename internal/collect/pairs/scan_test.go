package pairs

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// planters make each kind of fault on the first of some hosts, and say what must be found.
var planters = []func(victims []string) (fault, string){
	func(v []string) (fault, string) { return from(v[0]).slowedTo(0.3), line(health.SlowSender, v[0]) },
	func(v []string) (fault, string) { return to(v[0]).slowedTo(0.3), line(health.SlowReceiver, v[0]) },
	func(v []string) (fault, string) {
		return path(v[0], v[1]).slowedTo(0.3), line(health.SlowPair, v[0], v[1])
	},
	func(v []string) (fault, string) { return at(v[0]).delayed(200), line(health.HighLatency, v[0]) },
	func(v []string) (fault, string) { return from(v[0]).lossy(), line(health.PacketLoss, v[0]) },
	func(v []string) (fault, string) { return at(v[0]).blackHole(), line(health.PathMTU, v[0]) },
	func(v []string) (fault, string) { return at(v[0]).cut(), line(health.Unreachable, v[0]) },
}

func shuffled(random *rand.Rand, hosts []string) []string {
	hosts = slices.Clone(hosts)
	random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts
}

func TestEveryFaultAloneAndInTwos(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{3, 4, 8, 21} {
		for i, first := range planters {
			for j, second := range append(slices.Clone(planters), nil) {
				if second != nil && n < 8 {
					continue
				}
				t.Run(fmt.Sprint(n, "/", i, "/", j), func(t *testing.T) {
					victims := shuffled(random, hostNames(n))
					f, want := first(victims)
					cluster, wants := &simulated{random: random, noise: 0.05, faults: []fault{f}}, []string{want}
					if second != nil {
						f, want = second(victims[2:])
						cluster.faults, wants = append(cluster.faults, f), append(wants, want)
						if code, _, _ := strings.Cut(want, "["); i == j && code != health.SlowPair {
							wants = []string{line(code, victims[0], victims[2])} // one finding for each cause
						}
					}
					_, v := cluster.check(t, results.Scan{Hosts: hostNames(n)})
					wantBlamed(t, v, wants...)
				})
			}
		}
	}
}

func TestNoiseNeverFailsAHealthyCluster(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for trial := range 200 {
		cluster := &simulated{random: random, noise: float64(trial%5) / 10}
		_, v := cluster.check(t, results.Scan{Hosts: hostNames(2 + trial%9)})
		if len(v.Findings) > 0 && v.Findings[0].Severity == results.SeverityFail {
			t.Errorf("trial %d: %+v", trial, v.Findings[0])
		}
	}
}

func TestMessageGivesRatesRetestsAndCounters(t *testing.T) {
	errs := from("n5").has(func(p *results.Pair) {
		p.Counters = []results.Counter{{Host: "n5", Device: "eth0", Name: "tx_errors", Value: 172}}
	})
	_, v := (&simulated{faults: []fault{from("n5").slowedTo(0.3), errs}}).check(t, results.Scan{Hosts: hostNames(8)})
	wantBlamed(t, v, line(health.SlowSender, "n5"))
	for _, text := range []string{"n5 sends at 288 Mbit/s to 7 of 7 peers", "It receives normally.",
		"3 of 3 retests alone", "n5's eth0 tx_errors +1,720"} {
		if !strings.Contains(v.Findings[0].Message, text) {
			t.Errorf("%q lacks %q", v.Findings[0].Message, text)
		}
	}
	if !slices.Equal(v.Failing, []string{"n5"}) || v.Bisection == nil || v.Load == nil {
		t.Errorf("got %+v", v)
	}
}

func TestThinUplinkBlamesNoHost(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for trial := range 40 {
		n := []int{8, 8, 8, 6, 24}[trial%5]
		group := shuffled(random, hostNames(n)[1:])[:n/2]
		cluster := &simulated{random: random, faults: []fault{uplink(group, []float64{0.4, 1}[trial%2])}}
		want := []string{line(health.Oversubscribed, group...)}
		if trial%5 == 2 {
			cluster.faults, want = append(cluster.faults, path("n1", group[0]).slowedTo(0.1)), append(want,
				line(health.SlowPair, "n1", group[0]))
		}
		_, v := cluster.check(t, results.Scan{Hosts: hostNames(n)})
		if wantBlamed(t, v, want...); len(v.Failing) > 0 || v.Groups == nil || v.Bisection.Share > 0.5 {
			t.Errorf("trial %d: failing %v, groups %v, bisection %v", trial, v.Failing, v.Groups, v.Bisection)
		}
	}
}

func TestThinUplinkWithASlowHostBehindIt(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 20 {
		group := shuffled(random, hostNames(8))[:4]
		_, v := (&simulated{random: random, faults: []fault{from(group[0]).slowedTo(0.3), uplink(group, 1)}}).check(t,
			results.Scan{Hosts: hostNames(8)})
		wantBlamed(t, v, line(health.Oversubscribed, group[1:]...), line(health.SlowSender, group[0]))
	}
}

func TestSoakIsNotMisledByAnotherSymptomInTheRetest(t *testing.T) {
	late := selector(func(p *results.Pair) bool { return p.Retest && p.From == "n4" }).delayed(900)
	cluster := &simulated{faults: []fault{from("n4").during(7, 10).slowedTo(0.2), late}}
	_, v := cluster.check(t, results.Scan{Hosts: hostNames(8), Soak: 30 * time.Second})
	if len(v.Findings) == 0 || v.Outcome == health.Healthy || !slices.Equal(v.Findings[0].Hosts, []string{"n4"}) {
		t.Errorf("got %+v", v.Findings)
	}
}

func TestSwitchesAreGroupsAndOneHasAThinUplink(t *testing.T) {
	hosts := hostNames(32)
	cluster := &simulated{faults: []fault{uplink(hosts[8:16], 3), at("n30").delayed(300)}}
	for rack := range slices.Chunk(hosts, 8) {
		cluster.faults = append(cluster.faults, crossing(rack).delayed(15))
	}
	_, v := cluster.check(t, results.Scan{Hosts: hosts})
	wantBlamed(t, v, line(health.Oversubscribed, hosts[8:16]...), line(health.HighLatency, "n30"))
	if v.Groups == nil || len(v.Groups.Hosts) != 4 || !slices.Equal(v.Groups.Hosts[2], hosts[16:24]) {
		t.Errorf("groups %+v", v.Groups)
	}
}

func TestDistantSitesAreNoFault(t *testing.T) {
	hosts := hostNames(8)
	_, v := (&simulated{faults: []fault{crossing(hosts[5:]).delayed(5000)}}).check(t, results.Scan{Hosts: hosts})
	if wantBlamed(t, v); v.Groups == nil || !slices.Equal(v.Groups.Hosts[1], hosts[5:]) {
		t.Errorf("groups %+v", v.Groups)
	}
}

func TestFaultsOfTheWholeNetworkDrainNobody(t *testing.T) {
	hosts := hostNames(8)
	for code, f := range map[string]fault{
		health.BelowExpected: selector(anywhere).slowedTo(0.5),
		health.PathMTU:       crossing(hosts[:4]).blackHole(),
		health.PacketLoss:    selector(anywhere).lossy(),
		health.Unreachable:   selector(anywhere).cut(),
	} {
		_, v := (&simulated{faults: []fault{f}}).check(t, results.Scan{Hosts: hosts, MinBandwidthMbit: 900})
		if wantBlamed(t, v, line(code, hosts...)); len(v.Failing) > 0 {
			t.Errorf("%s: %v are failing", code, v.Failing)
		}
	}
}

func TestAgainstDrainsNobodyForWhatTheGoodHostsHaveToo(t *testing.T) {
	hosts := hostNames(4)
	for code, f := range map[string]fault{
		health.BelowExpected: selector(anywhere).slowedTo(0.5),
		health.PacketLoss:    selector(anywhere).lossy(),
	} {
		_, v := (&simulated{faults: []fault{f}}).check(t,
			results.Scan{Hosts: hosts, Against: hosts[2:], MinBandwidthMbit: 900})
		if wantBlamed(t, v, line(code, hosts...)); len(v.Failing) > 0 {
			t.Errorf("%s: %v are failing", code, v.Failing)
		}
	}
}

func TestFarUnderLineRate(t *testing.T) {
	for _, software := range []bool{false, true} {
		plan := results.Scan{Hosts: hostNames(3)}
		for _, host := range plan.Hosts {
			plan.Ports = append(plan.Ports, results.Port{Host: host, Device: "eth0", LineRateMbit: 10000,
				Software: software})
		}
		if _, v := new(simulated).check(t, plan); software {
			wantBlamed(t, v)
		} else {
			wantBlamed(t, v, line(health.BelowExpected, plan.Hosts...))
		}
	}
}

func TestTwoHostsCannotTellHostFromLink(t *testing.T) {
	_, v := (&simulated{faults: []fault{from("n2").slowedTo(0.3)}}).check(t, results.Scan{Hosts: hostNames(2)})
	if wantBlamed(t, v, line(health.SlowPair, "n1", "n2")); !strings.Contains(v.Findings[0].Message, "too few") ||
		len(v.Failing) > 0 {
		t.Errorf("got %+v", v)
	}
}

func TestAgainstNamesNewHostsEvenWhenAllAreSlow(t *testing.T) {
	for _, plan := range []results.Scan{{Hosts: hostNames(2), Against: []string{"n2"}},
		{Hosts: hostNames(8), Against: []string{"n7", "n8"}}} {
		var cluster simulated
		fresh := plan.Hosts[:len(plan.Hosts)-len(plan.Against)]
		cluster.faults = []fault{among(fresh, from).slowedTo(0.5)}
		_, v := cluster.check(t, plan)
		wantBlamed(t, v, line(health.SlowSender, fresh...))
	}
}

func TestLoadSaysWhenThePairItselfStreamed(t *testing.T) {
	for hosts, want := range map[int]bool{3: true, 4: false} {
		if _, v := new(simulated).check(t, results.Scan{Hosts: hostNames(hosts)}); v.Load == nil ||
			v.Load.OwnStream != want {
			t.Errorf("%d hosts: %+v", hosts, v.Load)
		}
	}
}

func TestHostsThatAreDeadOrDie(t *testing.T) {
	for round := 1; round <= 14; round++ {
		cluster := &simulated{deaths: map[string]int{"n2": 0, "n6": round}, faults: []fault{to("n3").slowedTo(0.5)}}
		_, v := cluster.check(t, results.Scan{Hosts: hostNames(9)})
		wantBlamed(t, v, line(health.Unreachable, "n2"), line(health.Unreachable, "n6"),
			line(health.SlowReceiver, "n3"))

		// Here the agent lives on, over another network.
		_, v = (&simulated{faults: []fault{at("n6").during(round, 1000).cut()}}).check(t,
			results.Scan{Hosts: hostNames(8)})
		wantBlamed(t, v, line(health.Unreachable, "n6"))
	}
}

func TestSoakNeverPassesAFaultOfSixRoundsAndNamesOneOfSixteen(t *testing.T) {
	for first := 15; first < 50; first += 3 {
		for rounds, want := range map[int]string{6: "", 16: health.Intermittent} {
			last := first + rounds - 1
			for i, f := range []fault{
				from("n4").during(first, last).slowedTo(0.3), to("n4").during(first, last).slowedTo(0.3),
				at("n4").during(first, last).lossy(),
			} {
				_, v := (&simulated{faults: []fault{f}}).check(t, results.Scan{Hosts: hostNames(8), Soak: time.Minute})
				if v.Outcome == health.Healthy || slices.Contains(v.Passed, "n4") || len(v.Passed) != 7 {
					t.Errorf("fault %d in rounds %d to %d: %s, and %v passed", i, first, last, v.Outcome, v.Passed)
				} else if want != "" {
					wantBlamed(t, v, line(want, "n4"))
				}
			}
		}
	}
}

func TestSoakNamesALastingFaultOnceAndNoiseNever(t *testing.T) {
	cluster := &simulated{noise: 0.05, faults: []fault{from("n4").slowedTo(0.3)}}
	_, v := cluster.check(t, results.Scan{Hosts: hostNames(8), Soak: 10 * time.Minute})
	wantBlamed(t, v, line(health.SlowSender, "n4"))
}

func TestBudgetCoversEveryHostBeforeEveryPair(t *testing.T) {
	const budget = 30 * time.Second
	result, v := (&simulated{faults: []fault{from("n77").slowedTo(0.5)}}).check(t,
		results.Scan{Hosts: hostNames(301), Budget: budget})
	wantBlamed(t, v, line(health.SlowSender, "n77"))
	took := result.Pairs[len(result.Pairs)-1].Started.Sub(result.Pairs[0].Started)
	if c := v.Coverage; c.HostsMeasured != 301 || c.PairsMeasured > c.Pairs/10 || took > budget {
		t.Errorf("covered %+v in %v", c, took)
	}
}

func TestASuspectThatWasNotRetestedLeavesTheVerdictUndecided(t *testing.T) {
	_, v := (&simulated{faults: []fault{from("n3").slowedTo(0.5)}}).check(t,
		results.Scan{Hosts: hostNames(8), Budget: 4 * simulatedRound})
	if v.Outcome != health.Undecided || len(v.Failing) > 0 ||
		!slices.Contains(blamed(v), line(health.Unconfirmed, "n3")) {
		t.Errorf("got %s, %+v", v.Outcome, v.Findings)
	}
}

func TestInterruptionKeepsFinishedRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*simulatedRound/2)
		defer cancel()
		result := &results.Result{Kind: results.KindCheck, Scan: &results.Scan{Hosts: hostNames(8), Budget: time.Hour}}
		cluster := &simulated{random: rand.New(rand.NewPCG(1, 1))}
		result.Scan.Ports = cluster.portsOf(result.Scan.Hosts)
		err := Run(ctx, cluster, result, func(float64, string) {})
		if !errors.Is(err, context.DeadlineExceeded) || len(result.Pairs) != 8 ||
			health.Judge(result).Outcome != health.Undecided {
			t.Errorf("got %v and %d pairs", err, len(result.Pairs))
		}
	})
}

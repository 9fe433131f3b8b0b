package pairs

import (
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// leftOpen returns the ports of the findings that say what was not covered.
func leftOpen(v health.Verdict) []string {
	var ports []string
	for _, f := range v.Findings {
		if f.Code == health.NotCovered {
			ports = append(ports, f.Ports...)
		}
	}
	return ports
}

func TestACheckThatFellBackPastInfiniBandIsUndecided(t *testing.T) {
	for name, c := range map[string]struct {
		port       results.RDMAPort
		hosts      int
		whyNotRDMA string
		want       health.Outcome
	}{
		"the switch is off":  {results.RDMAPort{Kind: results.PortInfiniBand}, 4, "down", health.Undecided},
		"TCP was asked for":  {results.RDMAPort{Kind: results.PortInfiniBand}, 4, "", health.Healthy},
		"one host has it":    {results.RDMAPort{Kind: results.PortInfiniBand}, 1, "down", health.Healthy},
		"TCP crossed it":     {results.RDMAPort{Kind: results.PortInfiniBand, Interface: "eth0"}, 4, "no verbs", health.Healthy},
		"RoCE is not set up": {results.RDMAPort{Kind: results.PortRoCE}, 4, "dropped", health.Healthy},
	} {
		r, _ := (&simulated{}).check(t, results.Scan{Hosts: hostNames(4), WhyNotRDMA: c.whyNotRDMA})
		c.port.Device, c.port.Port = "mlx5_0", 1
		for i, host := range r.Scan.Hosts[:c.hosts] {
			r.Scan.Ports[i].Interface = "eth0"
			r.Hosts = append(r.Hosts, results.Host{Name: host, RDMAPorts: []results.RDMAPort{c.port}})
		}
		if v := health.Judge(r); v.Outcome != c.want || len(v.Failing) > 0 {
			t.Errorf("%s: got %s with %+v, want %s", name, v.Outcome, v.Findings, c.want)
		}
	}
}

func TestARetestMustTestThePortsThatItIsFor(t *testing.T) {
	required := []results.Port{{Host: "n1", Device: "eth0"}, {Host: "n2", Device: "eth1"}}
	_, v := (&simulated{}).check(t, results.Scan{Hosts: hostNames(4), Required: required})
	if v.Outcome != health.Undecided || !slices.Equal(leftOpen(v), []string{"n2:eth1"}) || len(v.Passed) != 3 {
		t.Errorf("got %s with %+v", v.Outcome, v.Findings)
	}
}

func TestAHostMayLackAPortThatItsGroupDoesNotList(t *testing.T) {
	cluster := &simulated{rails: 2}
	plan := results.Scan{Hosts: hostNames(5), Ports: cluster.portsOf(hostNames(5))}
	plan.Ports[6].Missing = "it has no such interface"
	r, v := cluster.check(t, plan)
	wantBlamed(t, v, line(health.MissingPort, "n2"))
	if v.Coverage.Ports != 10 || v.Coverage.PortsMeasured != 9 {
		t.Errorf("the coverage is %+v, want 9 of 10 ports", v.Coverage)
	}
	r.Specification = &results.Specification{Text: "groups:\n- {hosts: n2, ports: [eth0]}\n- ports: [eth0, eth1]\n"}
	if v := health.Judge(r); v.Outcome != health.Healthy {
		t.Errorf("with the specification: got %s with %+v", v.Outcome, v.Findings)
	}
}

func TestALimitThatIsGivenAfterTheCheckCanFailIt(t *testing.T) {
	judged := func(limit string, faults ...fault) health.Verdict {
		r, _ := (&simulated{faults: faults}).check(t, results.Scan{Hosts: hostNames(6)})
		r.Specification = &results.Specification{Text: "groups:\n- ports: [{name: eth0, min-bandwidth: " + limit + "}]\n"}
		return health.Judge(r)
	}
	if v := judged("10Gbit/s"); v.Outcome != health.Faulty || len(v.Failing) > 0 {
		t.Errorf("every port is under it: got %s with %+v", v.Outcome, v.Findings)
	}
	wantBlamed(t, judged("900Mbit/s", from("n3").slowedTo(0.92)), line(health.BelowExpected, "n3"))
	if v := judged("900Mbit/s", path("n1", "n2").slowedTo(0.92)); v.Outcome != health.Undecided {
		t.Errorf("one pair is under it: got %s with %+v", v.Outcome, v.Findings)
	}
}

func TestAPathIsNotIntermittentBesideTooFewOtherReadings(t *testing.T) {
	r, _ := (&simulated{}).check(t, results.Scan{Hosts: hostNames(2)})
	first := r.Pairs[0]
	for i := range 20 {
		again := first
		again.Round, again.AtOnce = 100+i, 1
		if i%10 > 0 {
			again.LatencyMicroseconds *= 10
		}
		r.Pairs = append(r.Pairs, again)
	}
	wantBlamed(t, health.Judge(r))
}

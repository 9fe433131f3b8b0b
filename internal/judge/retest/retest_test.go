package retest

import (
	"fmt"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
)

func TestSuspectsGetPeersOfTheirOwnBuild(t *testing.T) {
	passed := []string{"c1", "c2", "c3", "c4", "g1", "g2"}
	ports := []health.Port{{Host: "c5", Device: "eth0"}, {Host: "g3", Device: "mlx5_0:1"}, {Host: "dead"}}
	for _, host := range passed {
		ports = append(ports, health.Port{Host: host, Device: map[byte]string{'c': "eth0", 'g': "mlx5_0:1"}[host[0]]})
	}
	for want, v := range map[string]health.Verdict{
		"[g3] [g1 g2]":             {Failing: []string{"g3"}},
		"[g3 c5] [c1 c2 c3 g1 g2]": {Failing: []string{"g3"}, Undecided: []string{"c5"}},
		"[dead] [c1 c2 c3]":        {Failing: []string{"dead"}},
		"[c1 c2 c3 c4 g1 g2] []":   {},
	} {
		v.Outcome, v.Passed, v.Ports = health.Faulty, passed, ports
		if suspects, peers, err := Hosts(v); fmt.Sprint(suspects, peers) != want || err != nil {
			t.Errorf("got %v %v, %v; want %s", suspects, peers, err, want)
		}
	}
	if _, _, err := Hosts(health.Verdict{Outcome: health.Healthy, Passed: passed}); err == nil {
		t.Error("a healthy check has something to retest")
	}
}

func TestThePortsThatDidNotPassAreRequired(t *testing.T) {
	v := health.Verdict{Failing: []string{"n1"}, Ports: []health.Port{
		{Host: "n1", Device: "eth0", Network: "a", State: health.PortPassed},
		{Host: "n1", Device: "eth1", Network: "b", State: health.PortFailed},
		{Host: "n1", Device: "eno1", State: health.PortFailed, Codes: []string{"mtu-differs"}},
		{Host: "excluded", Device: "eth1", Network: "b", State: health.PortFailed},
	}}
	if got := Ports(v); len(got) != 1 || got[0].Device != "eth1" || got[0].Host != "n1" {
		t.Errorf("got %+v", got)
	}
}

func TestAPortThatAFaultKeptOffItsNetworkIsRequired(t *testing.T) {
	v := health.Verdict{Failing: []string{"n2"}, Ports: []health.Port{
		{Host: "n1", Device: "eth1", Network: "b", State: health.PortPassed},
		{Host: "n2", Device: "eth1", State: health.PortFailed, Codes: []string{"address-duplicate"}},
	}}
	if got := Ports(v); len(got) != 1 || got[0].Host != "n2" {
		t.Errorf("got %+v", got)
	}
}

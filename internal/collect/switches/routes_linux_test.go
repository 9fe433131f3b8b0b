package switches_test

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/collect/pairs"
	"github.com/mpibench/mpibench/internal/collect/switches"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// traffic makes up the readings that no simulated subnet carries. Which cables a pair crosses is the word of
// ibtracert, which shares no code with the routes under test.
type traffic struct {
	idle
	t *testing.T
	// slow are the ports, such as leaf2:5 and n3:1, whose cable carries a quarter of the rate.
	slow   []string
	routes map[[2]string][]string
}

var hop = regexp.MustCompile(`(?m)^\[\d+\] -> .*\[(\d+)\] lid .* "(\w+)`)

// entered returns the ports by which a pair's packets enter each node. Host nK has LID K.
func (f *traffic) entered(from, to string) []string {
	key := [2]string{from, to}
	if f.routes[key] == nil {
		output, err := exec.Command("ibtracert", from[1:], to[1:]).Output()
		if err != nil {
			f.t.Fatal(err)
		}
		for _, m := range hop.FindAllStringSubmatch(string(output), -1) {
			f.routes[key] = append(f.routes[key], m[2]+":"+m[1])
		}
	}
	return f.routes[key]
}

func (f *traffic) Measure(_ context.Context, round []results.Pair, _ bool) error {
	for i := range round {
		p := &round[i]
		p.BandwidthMBPerS, p.LatencyMicroseconds, p.MeanMicroseconds = 12000, 1, 1
		if slices.ContainsFunc(f.entered(p.From, p.To), func(port string) bool { return slices.Contains(f.slow, port) }) {
			p.BandwidthMBPerS /= 4
		}
	}
	return nil
}

func (f *traffic) check(t *testing.T, hosts string) (health.Verdict, string) {
	f.t = t
	result := newCheck(strings.Fields(hosts))
	err := switches.Request{Live: true}.AroundFromHere(t.Context(), result, func() error {
		return pairs.Run(t.Context(), f, result, func(float64, string) {})
	})
	if err != nil {
		t.Fatal(err)
	}
	v := health.Judge(result)
	var failures []string
	for _, finding := range v.Findings {
		t.Log(finding.Severity, finding.Message)
		line := finding.Code
		for _, link := range finding.Links {
			line += " " + link.Ends[0].Label
		}
		if finding.Severity == results.SeverityFail {
			failures = append(failures, line)
		}
	}
	slices.Sort(failures)
	return v, fmt.Sprint(failures, " drain ", v.Failing)
}

func TestSlowPairsAreFollowedToTheirCable(t *testing.T) {
	if !lab.InFatTree(t, lab.FatTree{Leaves: 4, Spines: 2, HostsPerLeaf: 3, Degraded: []string{"leaf4:4=1xEDR"}}) {
		return
	}
	const nine, narrow = "n1 n2 n3 n4 n5 n6 n7 n8 n9", "bad-link leaf4:4"
	f := &traffic{routes: map[[2]string][]string{}}
	f.t = t
	behind := "" // a host of leaf4 that is reached over the narrow cable
	for _, host := range []string{"n10", "n11", "n12"} {
		if slices.Contains(f.entered("n1", host), "leaf4:4") {
			behind = host
		}
	}
	for _, c := range []struct{ name, hosts, slow, want string }{
		{"no slow pair", nine, "", "[" + narrow + "] drain []"},
		{"a cable that looks sound", nine, "leaf2:5 spine2:2", "[bad-link leaf2:5 " + narrow + "] drain []"},
		{"beside a slow host", nine, "leaf2:4 spine1:2 n8:1", "[bad-link leaf2:4 " + narrow + " slow-receiver] drain [n8]"},
		{"a host alone behind a narrow cable", nine + " " + behind, "leaf4:4 spine1:4", "[" + narrow + "] drain []"},
		{"a slow host alone on its leaf", "n1 n2 n3 n4 n5 n6 n7", "n7:1", "[" + narrow + " slow-receiver] drain [n7]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f.slow = strings.Fields(c.slow)
			v, got := f.check(t, c.hosts)
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if v.Groups == nil || v.Groups.Switches[1] != "leaf2" || fmt.Sprint(v.Groups.Hosts[1]) != "[n4 n5 n6]" {
				t.Errorf("the groups are %+v", v.Groups)
			}
		})
	}
}

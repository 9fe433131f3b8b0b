package trend

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
)

// nightlyChecks returns healthy checks of 8 hosts, with 1% of noise in bandwidth and 5% in latency, after a change to each.
func nightlyChecks(seed uint64, nights int, change func(night int, c *Check)) []Check {
	random := rand.New(rand.NewPCG(seed, 3))
	noisy := func(value, noise float64) float64 { return value * (1 + noise*random.NormFloat64()) }
	var checks []Check
	for night := range nights {
		c := Check{Started: time.Date(2027, 1, 1+night, 0, 0, 0, 0, time.UTC), Outcome: health.Healthy}
		for i := range 8 {
			host := fmt.Sprint("n", i+1)
			c.Passed = append(c.Passed, host)
			c.Ports = append(c.Ports, health.Port{
				Host: host, Device: "eth0", SendMbit: noisy(950, 0.01), ReceiveMbit: noisy(950, 0.01), LatencyMicroseconds: noisy(20, 0.05),
			})
		}
		change(night, &c)
		checks = append(checks, c)
	}
	return checks
}

func TestATrendOverChecks(t *testing.T) {
	slowIf := func(slow func(night int) bool) func(int, *Check) {
		return func(night int, c *Check) {
			if slow(night) {
				c.Ports[2].SendMbit *= 0.9
			}
		}
	}
	failsIf := func(fails func(night int) bool) func(int, *Check) {
		return func(night int, c *Check) {
			if fails(night) {
				c.Outcome, c.Failing, c.Passed = health.Faulty, c.Passed[:1], c.Passed[1:]
			}
		}
	}
	for name, c := range map[string]struct {
		nights int
		change func(int, *Check)
		want   string
	}{
		"steady":        {20, func(int, *Check) {}, "healthy"},
		"too few":       {5, func(int, *Check) {}, "undecided"},
		"a step down":   {20, slowIf(func(night int) bool { return night >= 15 }), "faulty port-declined n3:eth0"},
		"one bad night": {20, slowIf(func(night int) bool { return night == 19 }), "healthy"},
		"mended":        {20, slowIf(func(night int) bool { return night >= 8 && night < 15 }), "healthy"},
		"improved":      {20, slowIf(func(night int) bool { return night < 10 }), "healthy"},
		"a slow slide":  {30, func(night int, c *Check) { c.Ports[2].SendMbit *= 1 - 0.005*float64(night) }, "faulty port-declined n3:eth0"},
		"another path": {20, func(night int, c *Check) {
			if night >= 10 {
				c.method.path = "tcp"
				c.Ports[2].SendMbit /= 4
			}
		}, "healthy"},
		"failing now":      {3, failsIf(func(night int) bool { return night == 2 }), "faulty still-failing n1"},
		"failed, mended":   {20, failsIf(func(night int) bool { return night == 16 || night == 17 }), "healthy"},
		"fails on and off": {20, failsIf(func(night int) bool { return night == 13 || night == 17 }), "faulty repeat-failure n1"},
	} {
		for seed := range uint64(20) {
			trend := OfChecks(nightlyChecks(seed, c.nights, c.change))
			got := []string{string(trend.Outcome)}
			for _, f := range trend.Findings {
				subjects := f.Ports
				if subjects == nil {
					subjects = f.Hosts
				}
				got = append(got, f.Code, strings.Join(subjects, ","))
			}
			if got := strings.Join(got, " "); got != c.want {
				t.Errorf("%s, seed %d: got %q, want %q", name, seed, got, c.want)
			}
		}
	}
}

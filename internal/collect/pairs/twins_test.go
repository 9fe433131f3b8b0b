package pairs

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// checkTwoRails checks hosts whose two rails have these line rates.
func checkTwoRails(t *testing.T, cluster *simulated, hosts int, mbit [2]int) health.Verdict {
	t.Helper()
	cluster.rails = 2
	plan := results.Scan{Hosts: hostNames(hosts), Ports: cluster.portsOf(hostNames(hosts))}
	for i := range plan.Ports {
		plan.Ports[i].LineRateMbit = mbit[i/hosts]
	}
	_, v := cluster.check(t, plan)
	return v
}

func TestARailThatIsDelayedAsAWholeIsNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	delayed := []fault{selector(anywhere).on(1).delayed(200)}
	for _, hosts := range []int{2, 3, 8} {
		v := checkTwoRails(t, &simulated{random: random, noise: 0.05, faults: delayed}, hosts, [2]int{1000, 1000})
		if len(v.Findings) != 1 || v.Findings[0].Code != health.HighLatency || v.Findings[0].Severity != results.SeverityFail {
			t.Fatalf("%d hosts: %+v", hosts, v.Findings)
		}
		message := v.Findings[0].Message
		t.Log(message)
		if !strings.Contains(message, "eth1") && !strings.Contains(message, "rail 1") || !strings.Contains(message, "(others: 20") {
			t.Errorf("%d hosts: %s", hosts, message)
		}
	}
	for name, v := range map[string]health.Verdict{
		"other hardware": checkTwoRails(t, &simulated{faults: delayed}, 4, [2]int{1000, 980}),
		"a longer way":   checkTwoRails(t, &simulated{faults: []fault{selector(anywhere).on(1).delayed(25)}}, 4, [2]int{1000, 1000}),
		"noise":          checkTwoRails(t, &simulated{noise: 0.3}, 2, [2]int{1000, 1000}),
	} {
		if strings.Contains(fmt.Sprint(v.Findings), health.HighLatency) {
			t.Errorf("%s: %+v", name, v.Findings)
		}
	}
}

package pairs

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// checkBusy checks six hosts on which a share of the readings wait a millisecond or more for a CPU.
func checkBusy(t *testing.T, seed uint64, share float64, faults ...fault) health.Verdict {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 5))
	stalls := selector(anywhere).sometimes(random, share).has(func(p *results.Pair) {
		p.LatencyMicroseconds += 1000 + 2000*random.Float64()
	})
	_, v := (&simulated{random: random, faults: append(faults, stalls)}).check(t, results.Scan{Hosts: hostNames(6)})
	return v
}

func TestAFewStalledControlsDoNotHideASlowHost(t *testing.T) {
	const checks = 200
	named := 0
	for seed := range uint64(checks) {
		if v := checkBusy(t, seed, 0.2, at("n6").delayed(1000)); slices.Equal(v.Failing, []string{"n6"}) {
			named++
		}
	}
	if 100*named < 90*checks {
		t.Errorf("n6 was named in %d of %d checks", named, checks)
	}
}

func TestStallsDrainNoSoundHost(t *testing.T) {
	for _, share := range []float64{0.1, 0.2, 0.5} {
		for seed := range uint64(300) {
			if v := checkBusy(t, seed, share); len(v.Failing) > 0 {
				t.Errorf("with %v of the readings stalled, seed %d drains %v: %s", share, seed, v.Failing, v.Findings[0].Message)
			}
		}
	}
}

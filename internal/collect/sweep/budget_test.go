package sweep

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestFairSharesUseUpTheTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		demands := make([]demand, 1+random.IntN(30))
		var least time.Duration
		for i := range demands {
			demands[i] = demand{launches: 1 + random.IntN(5), floor: time.Microsecond << random.IntN(20), overhead: time.Duration(random.IntN(1e6))}
			least += demands[i].cost() + time.Duration(demands[i].launches)*leastShare
		}
		left := least + time.Duration(random.Int64N(int64(10*time.Second)))
		share, used := fairShare(demands, left), time.Duration(0)
		for _, d := range demands {
			used += time.Duration(d.launches) * (max(share, d.floor) + d.overhead)
		}
		if (used - left).Abs() > time.Microsecond {
			t.Fatalf("a share of %v uses %v of %v: %+v", share, used, left, demands)
		}
	}
}

func TestOnlyTheSlowestPointsAreSkipped(t *testing.T) {
	cheap, fair, dear := demand{launches: 3, floor: time.Millisecond}, demand{launches: 3, floor: time.Second}, demand{launches: 3, floor: 2 * time.Second}
	promised := demand{launches: 1, floor: 4 * time.Second, promised: true}
	limit := maxPointCost([]demand{dear, promised, cheap, fair}, 12*time.Second)
	if !cheap.fits(limit) || !fair.fits(limit) || dear.fits(limit) || !promised.fits(limit) {
		t.Errorf("the limit is %v", limit)
	}
	if spent := maxPointCost([]demand{cheap, fair}, -time.Second); !cheap.fits(spent) || fair.fits(spent) {
		t.Errorf("with the budget spent, the limit is %v", spent)
	}
}

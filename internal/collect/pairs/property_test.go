package pairs

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

var drawnClusters = flag.Int("clusters", 150, "how many clusters the simulation draws")

// drawn is a cluster, its plan, and the faults that were planted in it.
type drawn struct {
	simulated
	plan results.Scan
	// victims are the hosts that are at fault, and planted describes every fault.
	victims, planted []string
}

// target is where a fault goes. A fault of a pair takes the first host and the peer.
type target struct {
	hosts []string
	peer  string
	rail  int
}

func (at target) where(role func(string) selector) selector { return among(at.hosts, role).on(at.rail) }

// faultKind plants one kind of fault.
type faultKind struct {
	name string
	// ofPair is set for a fault of no host, ofMost for one that most hosts can have, and passes for one that
	// needs a soak.
	ofPair, ofMost, passes bool
	plant                  func(d *drawn, at target) fault
}

func (d *drawn) share() float64 { return 0.2 + d.random.Float64()/2 }

var faultKinds = []faultKind{
	{name: "slow sender", ofMost: true, plant: func(d *drawn,
		t target) fault {
		return t.where(from).slowedTo(d.share())
	}},
	{name: "slow receiver", ofMost: true, plant: func(d *drawn,
		t target) fault {
		return t.where(to).slowedTo(d.share())
	}},
	{name: "slow both ways", ofMost: true, plant: func(d *drawn,
		t target) fault {
		return t.where(at).slowedTo(d.share())
	}},
	{name: "delay", ofMost: true, plant: func(_ *drawn, t target) fault { return t.where(at).delayed(200) }},
	{name: "loss", ofMost: true, plant: func(_ *drawn, t target) fault { return t.where(from).lossy() }},
	{name: "slight loss", plant: func(d *drawn, t target) fault { return t.where(at).slightlyLossy(d.random) }},
	{name: "black hole", ofMost: true, plant: func(_ *drawn, t target) fault { return t.where(at).blackHole() }},
	{name: "cut", ofMost: true, plant: func(_ *drawn, t target) fault { return t.where(at).cut() }},
	{name: "wrong data", ofMost: true, plant: func(d *drawn,
		t target) fault {
		return t.where(at).corrupting(d.random)
	}},
	{name: "slow pair", ofPair: true, plant: func(d *drawn,
		t target) fault {
		return path(t.hosts[0], t.peer).on(t.rail).slowedTo(d.share())
	}},
	{name: "lossy pair", ofPair: true, plant: func(_ *drawn,
		t target) fault {
		return path(t.hosts[0], t.peer).on(t.rail).lossy()
	}},
	{name: "cut pair", ofPair: true, plant: func(_ *drawn,
		t target) fault {
		return path(t.hosts[0], t.peer).on(t.rail).cut()
	}},
	{name: "slow half the time", ofMost: true, passes: true, plant: func(d *drawn, t target) fault {
		return t.where(from).sometimes(d.random, 0.5).slowedTo(d.share())
	}},
	{name: "lossy a fifth of the time", ofMost: true, passes: true, plant: func(d *drawn, t target) fault {
		return t.where(at).sometimes(d.random, 0.2).lossy()
	}},
	{name: "slow on all ports at once", ofMost: true, plant: func(d *drawn, t target) fault {
		if d.rails == 1 {
			return t.where(from).slowedTo(0.5)
		}
		return among(t.hosts, at).together().slowedTo(0.5)
	}},
	{name: "flapping", ofMost: true, plant: func(d *drawn, t target) fault {
		for _, host := range t.hosts {
			d.flaps[host+":"+railName(t.rail)] = 1 + d.random.IntN(20)
		}
		return nil
	}},
	{name: "dead", ofMost: true, plant: func(d *drawn, t target) fault {
		for _, host := range t.hosts {
			d.deaths[host] = d.random.IntN(2) * d.random.IntN(6)
		}
		return nil
	}},
	{name: "missing port", plant: func(d *drawn, t target) fault {
		for i, port := range d.plan.Ports {
			if port.Host == t.hosts[0] && port.Device == railName(t.rail) {
				d.plan.Ports[i].Missing = "it has no such interface"
			}
		}
		return nil
	}},
}

// draw makes a cluster with up to three faults. It always leaves two hosts sound, since where
// all are alike, only a specification can tell that they are slow.
func draw(seed uint64) *drawn {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...int) int { return choices[random.IntN(len(choices))] }
	d := &drawn{simulated: simulated{
		random: random, rails: pick(1, 1, 2, 4), noise: float64(pick(0, 2, 5, 10)) / 100, deaths: map[string]int{},
		flaps: map[string]int{},
	}}
	d.plan = results.Scan{Hosts: hostNames(pick(4, 5, 6, 8, 12, 16, 33)), Budget: 5 * time.Minute}
	d.plan.Ports = d.portsOf(d.plan.Hosts)
	free := shuffled(random, d.plan.Hosts)
	for i := range random.IntN(4) {
		kind, count := faultKinds[random.IntN(len(faultKinds))], 1
		if kind.ofMost && i == 0 && random.IntN(4) == 0 {
			count = len(free) - 2
		}
		if len(free)-count < 2 {
			break
		}
		t := target{hosts: free[:count], peer: free[count], rail: random.IntN(d.rails)}
		free = free[count:]
		if f := kind.plant(d, t); f != nil {
			d.faults = append(d.faults, f)
		}
		if !kind.ofPair {
			d.victims = append(d.victims, t.hosts...)
		}
		if kind.passes {
			d.plan.Soak = time.Duration(d.rails) * time.Minute
		}
		d.planted = append(d.planted, fmt.Sprintf("%s on %s of %v (peer %s)", kind.name, railName(t.rail), t.hosts,
			t.peer))
	}
	if random.IntN(5) == 0 { // by design, and so no fault
		d.faults = append(d.faults, uplink(shuffled(random, d.plan.Hosts)[:len(d.plan.Hosts)/2], float64(pick(1, 2))))
	}
	return d
}

func TestNoPlantedFaultEndsHealthyAndNoSoundHostIsDrained(t *testing.T) {
	var sound, soundAndHealthy, faulty, allNamed int
	for seed := range uint64(*drawnClusters) {
		d := draw(seed)
		_, v := d.check(t, d.plan)
		about := func() string {
			text := fmt.Sprintf("seed %d, %d hosts of %d ports, noise %v, planted %q", seed, len(d.plan.Hosts),
				d.rails, d.noise, d.planted)
			for _, f := range v.Findings {
				text += "\n" + f.Message
			}
			return text
		}
		if len(d.planted) > 0 && v.Outcome == health.Healthy {
			t.Errorf("healthy: %s", about())
		}
		if i := slices.IndexFunc(v.Failing, func(host string) bool {
			return !slices.Contains(d.victims,
				host)
		}); i >= 0 {
			t.Errorf("%s is drained: %s", v.Failing[i], about())
		}
		if len(v.Failing) > 0 && v.Outcome != health.Faulty ||
			v.Outcome == health.Healthy && len(v.Passed) != len(d.plan.Hosts) {
			t.Errorf("%s, with %v failing and %v passed: %s", v.Outcome, v.Failing, v.Passed, about())
		}
		switch {
		case len(d.planted) == 0 && v.Outcome == health.Healthy:
			soundAndHealthy++
		case len(d.planted) > 0 && v.Outcome == health.Faulty && len(v.Failing) == len(d.victims):
			allNamed++
		}
		if len(d.planted) == 0 {
			sound++
		} else {
			faulty++
		}
	}
	// A judge that never decided would hold both properties.
	t.Logf("%d of %d sound clusters were healthy; in %d of %d others, every host at fault was named", soundAndHealthy,
		sound, allNamed, faulty)
	if 100*soundAndHealthy < 95*sound || 100*allNamed < 85*faulty {
		t.Error("too many were left undecided")
	}
}

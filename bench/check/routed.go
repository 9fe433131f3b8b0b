//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
)

// Trials from firstRouted on run on leaf-spine networks. The odd ones have a bad cable, and the even ones are sound.
const firstRouted = 101

// shape is a leaf-spine network. Each has three leaves or more,
// since between two, a spine's cables carry the same flows.
type shape struct{ hosts, leaves, spines, pods int }

var shapes = []shape{{6, 3, 2, 1}, {6, 3, 4, 1}, {8, 4, 3, 1}, {9, 3, 2, 1}, {8, 4, 2, 2}}

// cableRates are those of sound cables in Mbit/s, beside hosts of 100: ample, as fast as one host, and slower than one.
var cableRates = []int{400, 100, 60}

// networkOf gives each bad cable's network to the sound trial after it too.
func networkOf(n int) (s shape, cableMbit int) {
	turn := (n - firstRouted) / 2
	return shapes[turn%len(shapes)], cableRates[turn%len(cableRates)]
}

// plantRouted takes in turn a slow cable, a lossy one, and each of those beside a bad host.
func plantRouted(n int) (r record, err error) {
	s, mbit := networkOf(n)
	network := lab.LeafSpine{Leaves: s.leaves, Spines: s.spines, Pods: s.pods, Rate: fmt.Sprint(mbit, "mbit")}
	if output, err := network.Command().CombinedOutput(); err != nil {
		return r, fmt.Errorf("leaf-spine: %w\n%s", err, output)
	}
	r.Networks = 1
	r.Routed = fmt.Sprintf("%d hosts, %d leaves, %d spines in each of %d pods, cables of %d Mbit/s", s.hosts, s.leaves,
		s.spines, s.pods, mbit)
	if (n-firstRouted)%2 == 1 {
		return r, nil
	}
	random, turn := rand.New(rand.NewPCG(uint64(n), 0)), (n-firstRouted)/2
	leaf := random.IntN(s.leaves)
	fault, err := planted.PlantCable([]string{planted.SlowCable, planted.LossyCable}[turn%2], planted.Cable{
		Leaf: leaf + 1, Spine: leaf*s.pods/s.leaves*s.spines + random.IntN(s.spines) + 1, OneWay: random.IntN(3) == 0,
		Mbit: min(mbit, cluster.Mbit) * (2 + random.IntN(4)) / 10, LossPercent: 1 + random.IntN(3),
	})
	r.Faults = append(r.Faults, fault)
	if turn%4 < 2 || err != nil {
		return r, err
	}
	host := random.IntN(s.hosts)
	if random.IntN(2) == 0 {
		fault, err = planted.PlantLossyHost(host*s.leaves/s.hosts+1, host+1)
	} else {
		fault, err = cluster.Plant(health.SlowSender, planted.Site{Victims: []int{host + 1}, Share: 0.3})
	}
	r.Faults = append(r.Faults, fault)
	return r, err
}

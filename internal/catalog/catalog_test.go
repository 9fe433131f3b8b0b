package catalog

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const nobody = -1

// spread puts ranks on hosts in order, in groups of random size.
func spread(random *rand.Rand, ranks int) []int {
	hosts := make([]int, ranks)
	for i := 1; i < ranks; i++ {
		hosts[i] = hosts[i-1] + random.IntN(3)/2
	}
	return hosts
}

func TestEveryProbeIsRightForAnyNumberOfRanks(t *testing.T) {
	for _, probe := range All {
		t.Run(probe.Name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for ranks := 1; ranks <= 33; ranks++ {
				if ranks > 1 || probe.Party == Everyone {
					simulateSizes(t, random, probe, ranks)
				}
			}
		})
	}
}

// simulateSizes checks a probe on both sides of each change of algorithm.
func simulateSizes(t *testing.T, random *rand.Rand, probe *Probe, ranks int) {
	sizes := []int{probe.MinSize, 7 * probe.SizeStep, smallBlock, smallBlock + 4, largeVector - 4, largeVector + 12}
	if probe == allgather || probe == alltoall {
		sizes = append(sizes[:4], largeVector/ranks+1)
	}
	for _, size := range sizes {
		for _, style := range []Style{Flat, TwoLevel} {
			spec := Spec{Hosts: spread(random, ranks), Style: style, Size: size, Window: min(probe.Window, 3), Distinct: size%8 == 0}
			s := simulate(probe.Participants(spec.Hosts), spec, random.IntN(2) == 0, probe.Schedule)
			for range 2 { // a schedule must run again with no reset
				if err := s.iterate(random, nobody); err != nil {
					t.Fatalf("%+v, eager %v: %v", spec, s.eager, err)
				}
			}
		}
	}
}

func TestNoRankLeavesABarrierBeforeTheLastEnters(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for ranks := 2; ranks <= 33; ranks++ {
		for _, style := range []Style{Flat, TwoLevel} {
			spec := Spec{Hosts: spread(random, ranks), Style: style}
			s := simulate(barrier.Participants(spec.Hosts), spec, true, barrier.Schedule)
			late := random.IntN(ranks)
			_ = s.iterate(random, late) // stuck, as it must be
			for rank, r := range s.ranks {
				if r.next == len(r.Steps) || (r.next == 0 && rank != late) {
					t.Fatalf("%+v: rank %d left before rank %d entered", spec, rank, late)
				}
			}
		}
	}
}

func TestAnnouncementReachesEveryParticipant(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, probe := range []*Probe{latency, messageRate, allreduce} {
		for ranks := 2; ranks <= 17; ranks++ {
			spec := Spec{Hosts: spread(random, ranks), Style: TwoLevel}
			participants := probe.Participants(spec.Hosts)
			s := simulate(participants, spec, false, probe.Announce)
			s.ranks[participants[0]].memory[Announcement-1] = 42
			if err := s.iterate(random, nobody); err != nil {
				t.Fatal(err)
			}
			for _, rank := range participants {
				if s.ranks[rank].memory[Announcement-1] != 42 {
					t.Fatalf("%s on %v: rank %d heard nothing", probe.Name, spec.Hosts, rank)
				}
			}
		}
	}
}

func TestTwoLevelCollectivesCrossTheNetworkOnlyBetweenLeaders(t *testing.T) {
	spec := Spec{Hosts: []int{0, 0, 0, 1, 1, 2, 2}, Style: TwoLevel, Size: 64}
	leaders := []int{0, 3, 5}
	for _, probe := range All {
		if probe.Party != Everyone {
			continue
		}
		s := simulate(probe.Participants(spec.Hosts), spec, false, probe.Schedule)
		if err := s.iterate(rand.New(rand.NewPCG(7, 8)), nobody); err != nil {
			t.Fatal(err)
		}
		for link := range s.messages {
			if spec.Hosts[link[0]] != spec.Hosts[link[1]] && (!slices.Contains(leaders, link[0]) || !slices.Contains(leaders, link[1])) {
				t.Errorf("%s: rank %d sent to rank %d", probe.Name, link[0], link[1])
			}
		}
	}
}

func TestPairsSpanHosts(t *testing.T) {
	for _, c := range []struct {
		probe       *Probe
		hosts, want []int
	}{
		{latency, []int{0, 0, 0}, []int{0, 1}},
		{latency, []int{0, 0, 1, 1}, []int{0, 2}},
		{messageRate, []int{0, 1, 0, 1}, []int{0, 2, 1, 3}},
		{messageRate, []int{0, 0, 1, 2, 2}, []int{0, 1, 3, 4}},
	} {
		if got := c.probe.Participants(c.hosts); !slices.Equal(got, c.want) {
			t.Errorf("%s on %v: got %v, want %v", c.probe.Name, c.hosts, got, c.want)
		}
	}
}

func TestOneWrongBitAnywhereIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for _, probe := range []*Probe{bandwidth, allreduce, alltoall} {
		for range 50 {
			spec := Spec{Hosts: make([]int, 2), Size: 4 * (1 + random.IntN(3000)), Window: 4, Distinct: true}
			s := simulate([]int{0, 1}, spec, false, probe.Schedule)
			if err := s.iterate(random, nobody); err != nil {
				t.Fatal(err)
			}
			r := s.ranks[1]
			out := r.Outputs[random.IntN(len(r.Outputs))]
			r.memory[out.Offset+random.IntN(out.Length)] ^= 1 << random.IntN(8)
			if r.Check(r.memory, 2) == nil {
				t.Fatalf("%s, %+v: a flipped bit passed", probe.Name, spec)
			}
		}
	}
}

package probes

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/schedule"
	"github.com/mpibench/mpibench/internal/schedule/simulator"
	"github.com/mpibench/mpibench/results"
)

func entries(all ...Probe) (found []*schedule.Probe) {
	for _, p := range all {
		entry, _ := schedule.Find(p.Name)
		found = append(found, entry)
	}
	return found
}

func TestAnIncompleteProbeIsRefused(t *testing.T) {
	build := func(*Builder) {}
	for want, p := range map[string]Probe{
		"is taken":     {Name: "latency", Unit: results.Microseconds, Build: build},
		"a Name is":    {Name: "Ring,2", Unit: results.Microseconds, Build: build},
		"has no Build": {Name: "a", Unit: results.Microseconds},
		"its Unit":     {Name: "a", Build: build},
		"a SizeStep":   {Name: "a", Unit: results.MBPerSecond, Build: build},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			Register(p)
		}()
	}
}

func TestNoRankLeavesABarrierBeforeTheLastEnters(t *testing.T) {
	random, barrier := rand.New(rand.NewPCG(3, 4)), entries(barrier)[0]
	for ranks := 2; ranks <= 33; ranks++ {
		for _, style := range []schedule.Style{schedule.Flat, schedule.TwoLevel} {
			spec := schedule.Spec{Hosts: simulator.RandomHosts(random, ranks), Style: style}
			s := simulator.New(barrier.Participants(spec.Hosts), spec, true, barrier.Schedule)
			late := random.IntN(ranks)
			s.Ranks[late].Held = true
			_ = s.Iterate(random) // stuck, as it must be
			for rank, r := range s.Ranks {
				if r.Next == len(r.Steps) || (r.Next == 0 && rank != late) {
					t.Fatalf("%+v: rank %d left before rank %d entered", spec, rank, late)
				}
			}
		}
	}
}

func TestAnnouncementReachesEveryParticipant(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, probe := range entries(latency, messageRate, allreduce) {
		for ranks := 2; ranks <= 17; ranks++ {
			spec := schedule.Spec{Hosts: simulator.RandomHosts(random, ranks), Style: schedule.TwoLevel}
			participants := probe.Participants(spec.Hosts)
			s := simulator.New(participants, spec, false, probe.Announce)
			s.Ranks[participants[0]].Bytes[schedule.Announcement-1] = 42
			if err := s.Iterate(random); err != nil {
				t.Fatal(err)
			}
			for _, rank := range participants {
				if s.Ranks[rank].Bytes[schedule.Announcement-1] != 42 {
					t.Fatalf("%s on %v: rank %d heard nothing", probe.Name, spec.Hosts, rank)
				}
			}
		}
	}
}

func TestTwoLevelCollectivesCrossTheNetworkOnlyBetweenLeaders(t *testing.T) {
	spec := schedule.Spec{Hosts: []int{0, 0, 0, 1, 1, 2, 2}, Style: schedule.TwoLevel, Size: 64}
	leaders := []int{0, 3, 5}
	for _, probe := range entries(barrier, broadcast, reduce, allreduce, allgather, reduceScatter, alltoall) {
		for spec.Rank = range spec.Hosts {
			for _, step := range probe.Schedule(spec).Steps {
				crosses := step.Op == schedule.Send && spec.Hosts[spec.Rank] != spec.Hosts[step.Peer]
				if crosses && (!slices.Contains(leaders, spec.Rank) || !slices.Contains(leaders, step.Peer)) {
					t.Errorf("%s: rank %d sends to rank %d", probe.Name, spec.Rank, step.Peer)
				}
			}
		}
	}
}

func TestPairsSpanHosts(t *testing.T) {
	for _, c := range []struct {
		probe       Probe
		hosts, want []int
	}{
		{latency, []int{0, 0, 0}, []int{0, 1}},
		{latency, []int{0, 0, 1, 1}, []int{0, 2}},
		{messageRate, []int{0, 1, 0, 1}, []int{0, 2, 1, 3}},
		{messageRate, []int{0, 0, 1, 2, 2}, []int{0, 1, 3, 4}},
	} {
		if got := entries(c.probe)[0].Participants(c.hosts); !slices.Equal(got, c.want) {
			t.Errorf("%s on %v: got %v, want %v", c.probe.Name, c.hosts, got, c.want)
		}
	}
}

func TestOneWrongBitAnywhereIsCaught(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for _, probe := range entries(bandwidth, allreduce, alltoall) {
		for range 50 {
			spec := schedule.Spec{Hosts: make([]int, 2), Size: 4 * (1 + random.IntN(3000)), Window: 4, Distinct: true}
			s := simulator.New([]int{0, 1}, spec, false, probe.Schedule)
			if err := s.Iterate(random); err != nil {
				t.Fatal(err)
			}
			r := s.Ranks[1]
			out := r.Outputs[random.IntN(len(r.Outputs))]
			r.Bytes[out.Offset+random.IntN(out.Length)] ^= 1 << random.IntN(8)
			if r.Check(r.Bytes, 2) == nil {
				t.Fatalf("%s, %+v: a flipped bit passed", probe.Name, spec)
			}
		}
	}
}

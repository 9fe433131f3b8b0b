package timeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
)

const us = time.Microsecond

// call adds a slice, with its messages.
func (t *Track) call(began, ended time.Duration, messages ...Message) {
	for _, m := range messages {
		m.Slice = int32(len(t.Slices))
		t.Messages = append(t.Messages, m)
	}
	t.Slices = append(t.Slices, Slice{Began: began, Ended: ended, Thread: 1})
	t.Ended = ended
}

func to(peer int) Message   { return Message{Kind: Sent, Peer: int32(peer)} }
func from(peer int) Message { return Message{Kind: Arrived, Peer: int32(peer)} }

// job is a program whose ranks are each on a clock that is off and drifts.
type job struct {
	ranks, messages int
	// pair picks the sender and receiver of the next message.
	pair func() []int
	// Messages are gap apart, and take up to latency. None is sent for up to idle at each end of the job.
	gap, latency, idle time.Duration
	// comparison is the longest that a comparison of the clocks takes each way.
	comparison time.Duration
}

func (j job) checkClocks(t *testing.T, random *rand.Rand) {
	t.Helper()
	within := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
	tracks := make([]Track, j.ranks)
	now := within(j.idle)
	for range j.messages {
		ends := j.pair()
		tracks[ends[0]].call(now, now+us, to(ends[1]))
		tracks[ends[1]].call(now, now+j.latency/10+within(j.latency*9/10), from(ends[0]))
		now += j.gap
	}
	now += within(j.idle)
	truth := make([][]Slice, j.ranks)
	for rank := range tracks {
		track := &tracks[rank]
		track.Host, truth[rank] = fmt.Sprint("n", rank), slices.Clone(track.Slices)
		if rank == 0 {
			continue
		}
		offset, drift := within(100*time.Millisecond)-50*time.Millisecond, 2e-4*random.Float64()-1e-4
		read := func(at time.Duration) time.Duration { return at + offset + time.Duration(drift*float64(at)) }
		compare := func(at time.Duration) Offset {
			return Offset{read(at), read(at) - at - within(j.comparison), read(at) - at + within(j.comparison)}
		}
		track.Before, track.After = compare(0), compare(now)
		track.convert(read)
	}
	joined := Join(tracks)
	s := joined.Summary
	if s.Arrows != j.messages || s.BackwardArrows > 0 || s.Clocks != j.ranks || s.Uncertainty > 2*j.comparison {
		t.Fatalf("%d arrows, %d backward, %d clocks, within %v", s.Arrows, s.BackwardArrows, s.Clocks, s.Uncertainty)
	}
	for rank, track := range joined.Tracks {
		for i, slice := range track.Slices {
			if off := slice.Began - joined.Tracks[0].Began - truth[rank][i].Began; off.Abs() > s.Uncertainty+10 {
				t.Fatalf("rank %d is %v off, beyond the stated %v", rank, off, s.Uncertainty)
			}
		}
	}
}

// busyComparison waits for the scheduler, and is far slower than the fastest messages.
const busyComparison = 4 * time.Millisecond

func TestClocksThatAreOffAndDriftGiveNoBackwardArrow(t *testing.T) {
	for name, j := range map[string]job{
		"quiet hosts":     {gap: time.Millisecond, latency: 50 * us, idle: us, comparison: 40 * us},
		"busy hosts":      {gap: time.Millisecond, latency: 50 * us, idle: us, comparison: busyComparison},
		"one short burst": {gap: 5 * us, latency: us, idle: time.Second, comparison: busyComparison},
	} {
		for seed := range uint64(50) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 1))
				j.ranks, j.messages = 2+random.IntN(7), 300
				j.pair = func() []int { return random.Perm(j.ranks) }
				j.checkClocks(t, random)
			})
		}
	}
}

func TestALongRingOfBusyHostsGivesNoBackwardArrow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	j := job{ranks: 500, messages: 50_000, gap: 20 * us, latency: 5 * us, idle: us, comparison: busyComparison}
	j.pair = func() []int {
		rank, way := random.IntN(j.ranks), random.IntN(2)
		return []int{(rank + way) % j.ranks, (rank + 1 - way) % j.ranks}
	}
	j.checkClocks(t, random)
}

func TestAnArrowThatNoCorrectionMendsIsLeftOutAndCounted(t *testing.T) {
	tracks := []Track{{Host: "n1"}, {Host: "n2"}}
	tracks[0].call(10*us, 11*us, to(1))
	tracks[1].call(0, 5*us, from(0))
	tracks[1].call(30*us, 31*us, to(0))
	tracks[0].call(20*us, 32*us, from(1))
	if s := Join(tracks).Summary; s.Arrows != 1 || s.BackwardArrows != 1 {
		t.Errorf("got %d arrows and %d backward ones", s.Arrows, s.BackwardArrows)
	}
}

func TestReceivesMatchInTheOrderThatTheyWerePosted(t *testing.T) {
	tracks := make([]Track, 2)
	tracks[0].call(0, us, Message{Kind: Sent, Peer: 1, Bytes: 1})
	tracks[0].call(2*us, 3*us, Message{Kind: Sent, Peer: 1, Bytes: 2}, Message{Kind: Sent, Peer: 1, Tag: 9})
	tracks[1].call(4*us, 5*us, Message{Kind: Arrived, Posted: 2})
	tracks[1].call(6*us, 7*us, Message{Kind: Arrived, Posted: 1})
	want := []Arrow{{Place{0, 0}, Place{1, 1}, 1, 1}, {Place{0, 1}, Place{1, 0}, 2, 0}}
	if got := Join(tracks).Arrows; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWaitingIsChargedToTheRankThatComputes(t *testing.T) {
	// Rank 2 computes for 100 us. Rank 1 only passes its message on to rank 0. Then rank 0 is late at a barrier.
	tracks := make([]Track, 3)
	tracks[2].call(100*us, 101*us, to(1))
	tracks[1].call(0, 102*us, from(2))
	tracks[1].call(102*us, 103*us, to(0))
	tracks[0].call(0, 104*us, from(1))
	for rank, joins := range []time.Duration{134 * us, 104 * us, 104 * us} {
		tracks[rank].Groups = map[int32]string{0: "world"}
		tracks[rank].call(joins, 140*us, Message{Kind: Joined})
	}
	s := Join(tracks).Summary
	if want := []profile.Awaited{{Rank: 2, Time: 100 * us}, {Rank: 0, Time: 60 * us}}; !slices.Equal(s.Awaited, want) {
		t.Errorf("got %v, want %v", s.Awaited, want)
	}
	if one, two := s.Lanes[1], s.Lanes[2]; one.MPI[10] != 100 || one.Waiting[10] != 100 || two.MPI[10] != 0 {
		t.Errorf("at the start rank 1 waits and rank 2 computes, but their lanes are %v and %v", one, two)
	}
}

func TestAWaitInAProbeIsChargedToTheSender(t *testing.T) {
	tracks := make([]Track, 2)
	tracks[1].call(100*us, 101*us, to(0))
	tracks[0].call(0, 102*us, Message{Kind: Probed, Peer: 1})
	tracks[0].call(103*us, 104*us, from(1))
	if got, want := Join(tracks).Summary.Awaited, []profile.Awaited{{Rank: 1, Time: 100 * us}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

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

func TestClocksThatAreOffAndDriftGiveNoBackwardArrow(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		within := func(most time.Duration) time.Duration { return time.Duration(random.Int64N(int64(most))) }
		tracks := make([]Track, 2+random.IntN(7))
		const messages = 300
		var now time.Duration
		for range messages {
			pair := random.Perm(len(tracks))
			tracks[pair[0]].call(now, now+us, to(pair[1]))
			tracks[pair[1]].call(now, now+2*us+within(50*us), from(pair[0]))
			now += time.Millisecond
		}
		truth := make([][]Slice, len(tracks))
		for rank := range tracks {
			track := &tracks[rank]
			track.Host, truth[rank] = fmt.Sprint("n", rank), slices.Clone(track.Slices)
			if rank == 0 {
				continue
			}
			// The comparison of the clocks is slower than the messages, and slower one way than the other.
			offset, drift := within(100*time.Millisecond)-50*time.Millisecond, 2e-4*random.Float64()-1e-4
			read := func(at time.Duration) time.Duration { return at + offset + time.Duration(drift*float64(at)) }
			there, back := within(40*us), within(40*us)
			track.Before = Offset{read(0), read(0) - there, read(0) + back}
			track.After = Offset{read(now), read(now) - now - there, read(now) - now + back}
			track.convert(read)
		}
		joined := Join(tracks)
		s := joined.Summary
		if s.Arrows != messages || s.BackwardArrows > 0 || s.Clocks != len(tracks) || s.Uncertainty > 100*us {
			t.Fatalf("seed %d: %d arrows, %d backward, %d clocks, within %v", seed, s.Arrows, s.BackwardArrows, s.Clocks, s.Uncertainty)
		}
		for rank, track := range joined.Tracks {
			for i, slice := range track.Slices {
				if off := slice.Began - joined.Tracks[0].Began - truth[rank][i].Began; off.Abs() > s.Uncertainty+10 {
					t.Fatalf("seed %d: rank %d is %v off, beyond the stated %v", seed, rank, off, s.Uncertainty)
				}
			}
		}
	}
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

// Package simulator runs all ranks' schedules with no network, in a random order, and checks their outputs.
package simulator

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mpibench/mpibench/internal/schedule"
)

// Job is the ranks of one simulated job.
type Job struct {
	// Ranks has nil for a rank that takes no part.
	Ranks []*Rank
	// eager sends are copied when posted. Others only complete when they meet their receive.
	eager           bool
	sends, receives map[[2]int][][]byte
}

// Rank is one rank's schedule and memory. Next is the index of the step that it has reached.
type Rank struct {
	schedule.Schedule
	Bytes []byte
	Next  int
	// Held keeps the rank from starting.
	Held    bool
	pending int
}

// New builds the schedules of some ranks, and fills their inputs.
func New(ranks []int, spec schedule.Spec, eager bool, build func(schedule.Spec) schedule.Schedule) *Job {
	s := &Job{
		Ranks: make([]*Rank, len(spec.Hosts)), eager: eager,
		sends: map[[2]int][][]byte{}, receives: map[[2]int][][]byte{},
	}
	for _, spec.Rank = range ranks {
		r := &Rank{Schedule: build(spec)}
		r.Bytes = make([]byte, r.Memory)
		r.Fill(r.Bytes, len(spec.Hosts))
		s.Ranks[spec.Rank] = r
	}
	return s
}

// RandomHosts puts ranks on hosts in order, in groups of random size.
func RandomHosts(random *rand.Rand, ranks int) []int {
	hosts := make([]int, ranks)
	for i := 1; i < ranks; i++ {
		hosts[i] = hosts[i-1] + random.IntN(3)/2
	}
	return hosts
}

// Iterate runs one iteration and checks its outputs.
func (s *Job) Iterate(random *rand.Rand) error {
	for moved := true; moved; {
		moved = false
		for _, rank := range random.Perm(len(s.Ranks)) {
			for r := s.Ranks[rank]; r != nil && !r.Held && r.Next < len(r.Steps); r.Next++ {
				if r.Steps[r.Next].Op == schedule.Wait && r.pending > 0 {
					break
				}
				if err := s.step(rank, r.Steps[r.Next]); err != nil {
					return err
				}
				moved = true
			}
		}
	}
	return s.finish()
}

func (s *Job) finish() error {
	for rank, r := range s.Ranks {
		if r == nil {
			continue
		}
		if r.Next < len(r.Steps) || r.pending > 0 {
			return fmt.Errorf("rank %d waits forever at step %d", rank, r.Next)
		}
		if err := r.Check(r.Bytes, len(s.Ranks)); err != nil {
			return fmt.Errorf("rank %d: %w", rank, err)
		}
		r.Next = 0
	}
	for _, left := range s.sends {
		if len(left) > 0 {
			return errors.New("a message was never received")
		}
	}
	return nil
}

func (s *Job) step(rank int, step schedule.Step) error {
	r := s.Ranks[rank]
	at := func(memory []byte, offset int) []byte { return memory[offset : offset+step.Length] }
	switch step.Op {
	case schedule.Send:
		link, data := [2]int{rank, step.Peer}, at(r.Bytes, step.From)
		if s.eager {
			data = append([]byte{}, data...)
		} else {
			r.pending++
		}
		s.sends[link] = append(s.sends[link], data)
		return s.match(link)
	case schedule.Receive:
		link := [2]int{step.Peer, rank}
		s.receives[link] = append(s.receives[link], at(r.Bytes, step.To))
		r.pending++
		return s.match(link)
	case schedule.Copy:
		copy(at(r.Bytes, step.To), at(r.Bytes, step.From))
	case schedule.Write:
		copy(at(s.Ranks[step.Peer].Bytes, step.To), at(r.Bytes, step.From))
	case schedule.Read, schedule.FetchAdd, schedule.CompareSwap:
		copy(at(r.Bytes, step.To), at(s.Ranks[step.Peer].Bytes, step.From))
	case schedule.Reduce:
		float := func(offset int) float32 { return math.Float32frombits(binary.NativeEndian.Uint32(r.Bytes[offset:])) }
		for i := 0; i < step.Length; i += 4 {
			binary.NativeEndian.PutUint32(r.Bytes[step.To+i:], math.Float32bits(float(step.From+i)+float(step.With+i)))
		}
	}
	return nil
}

func (s *Job) match(link [2]int) error {
	if link[0] == link[1] {
		return fmt.Errorf("rank %d talks to itself", link[0])
	}
	if len(s.sends[link]) == 0 || len(s.receives[link]) == 0 {
		return nil
	}
	from, to := s.sends[link][0], s.receives[link][0]
	if len(from) != len(to) {
		return fmt.Errorf("rank %d sends %d bytes, and rank %d receives %d", link[0], len(from), link[1], len(to))
	}
	copy(to, from)
	s.sends[link], s.receives[link] = s.sends[link][1:], s.receives[link][1:]
	s.Ranks[link[1]].pending--
	if !s.eager {
		s.Ranks[link[0]].pending--
	}
	return nil
}

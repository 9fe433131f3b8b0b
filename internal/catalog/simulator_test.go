package catalog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/mpibench/mpibench/internal/schedule"
)

// simulator runs all ranks' schedules with no network, in a random order.
type simulator struct {
	ranks []*simulated // nil for a rank that takes no part
	// eager sends are copied when posted. Others only complete when they meet their receive.
	eager           bool
	sends, receives map[[2]int][][]byte
	// messages counts what went from each rank to each other.
	messages map[[2]int]int
}

type simulated struct {
	schedule.Schedule
	memory        []byte
	next, pending int
}

func simulate(ranks []int, spec Spec, eager bool, build func(Spec) schedule.Schedule) *simulator {
	s := &simulator{
		ranks: make([]*simulated, len(spec.Hosts)), eager: eager,
		sends: map[[2]int][][]byte{}, receives: map[[2]int][][]byte{}, messages: map[[2]int]int{},
	}
	for _, spec.Rank = range ranks {
		r := &simulated{Schedule: build(spec)}
		r.memory = make([]byte, r.Memory)
		r.Fill(r.memory, len(spec.Hosts))
		s.ranks[spec.Rank] = r
	}
	return s
}

// iterate runs one iteration and checks its outputs. A rank in absent never starts.
func (s *simulator) iterate(random *rand.Rand, absent int) error {
	for moved := true; moved; {
		moved = false
		for _, rank := range random.Perm(len(s.ranks)) {
			for r := s.ranks[rank]; r != nil && rank != absent && r.next < len(r.Steps); r.next++ {
				if r.Steps[r.next].Op == schedule.Wait && r.pending > 0 {
					break
				}
				if err := s.step(rank, r.Steps[r.next]); err != nil {
					return err
				}
				moved = true
			}
		}
	}
	return s.finish()
}

func (s *simulator) finish() error {
	for rank, r := range s.ranks {
		if r == nil {
			continue
		}
		if r.next < len(r.Steps) || r.pending > 0 {
			return fmt.Errorf("rank %d is stuck at step %d", rank, r.next)
		}
		if err := r.Check(r.memory, len(s.ranks)); err != nil {
			return fmt.Errorf("rank %d: %w", rank, err)
		}
		r.next = 0
	}
	for _, left := range s.sends {
		if len(left) > 0 {
			return errors.New("a message was never received")
		}
	}
	return nil
}

func (s *simulator) step(rank int, step schedule.Step) error {
	r := s.ranks[rank]
	at := func(memory []byte, offset int) []byte { return memory[offset : offset+step.Length] }
	switch step.Op {
	case schedule.Send:
		link, data := [2]int{rank, step.Peer}, at(r.memory, step.From)
		if s.eager {
			data = append([]byte{}, data...)
		} else {
			r.pending++
		}
		s.sends[link] = append(s.sends[link], data)
		s.messages[link]++
		return s.match(link)
	case schedule.Receive:
		link := [2]int{step.Peer, rank}
		s.receives[link] = append(s.receives[link], at(r.memory, step.To))
		r.pending++
		return s.match(link)
	case schedule.Copy:
		copy(at(r.memory, step.To), at(r.memory, step.From))
	case schedule.Write:
		copy(at(s.ranks[step.Peer].memory, step.To), at(r.memory, step.From))
	case schedule.Read:
		copy(at(r.memory, step.To), at(s.ranks[step.Peer].memory, step.From))
	case schedule.Reduce:
		float := func(offset int) float32 { return math.Float32frombits(binary.NativeEndian.Uint32(r.memory[offset:])) }
		for i := 0; i < step.Length; i += floatBytes {
			binary.NativeEndian.PutUint32(r.memory[step.To+i:], math.Float32bits(float(step.From+i)+float(step.With+i)))
		}
	}
	return nil
}

func (s *simulator) match(link [2]int) error {
	if link[0] == link[1] {
		return fmt.Errorf("rank %d talks to itself", link[0])
	}
	if len(s.sends[link]) == 0 || len(s.receives[link]) == 0 {
		return nil
	}
	from, to := s.sends[link][0], s.receives[link][0]
	if len(from) != len(to) {
		return fmt.Errorf("%v: %d bytes meet a receive of %d", link, len(from), len(to))
	}
	copy(to, from)
	s.sends[link], s.receives[link] = s.sends[link][1:], s.receives[link][1:]
	s.ranks[link[1]].pending--
	if !s.eager {
		s.ranks[link[0]].pending--
	}
	return nil
}

package schedule

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// ErrWrongData is what Check's errors wrap.
var ErrWrongData = errors.New("wrong data")

// Content is the kind of payload in a region.
type Content int

// The kinds of payload. Every rank has an endless stream of each of the first two.
const (
	Noise  Content = iota // bytes that no other rank or position has
	Floats                // small whole float32 values, so that sums are exact in any order
	Sum                   // the Floats of all ranks, added
)

// Region is a part of a rank's memory, and the stretch of a payload stream that belongs there.
type Region struct {
	Offset, Length int
	Content        Content
	// Source is the rank whose stream it is. Position is where in the stream it starts, in bytes.
	Source, Position int
}

const blockBytes = 4096

var allOnes = bytes.Repeat([]byte{0xff}, blockBytes)

// Fill writes the inputs, over outputs that are wrong in every byte.
func (s *Schedule) Fill(memory []byte, ranks int) {
	for _, r := range s.Outputs {
		s.walk(r, memory, ranks, func(_ int, have, want []byte) bool {
			return subtle.XORBytes(have, want, allOnes) > 0
		})
	}
	for _, r := range s.Inputs {
		s.walk(r, memory, ranks, func(_ int, have, want []byte) bool { return copy(have, want) > 0 })
	}
}

// Rewrite writes to each cache line of the inputs and outputs, and changes no value. The lines then belong to
// this CPU alone, as they do when an application has produced its inputs and worked on its outputs.
func (s *Schedule) Rewrite(memory []byte) {
	const cacheLine = 64
	for _, regions := range [][]Region{s.Inputs, s.Outputs} {
		for _, r := range regions {
			buffer := memory[r.Offset:][:r.Length]
			for i := 0; i < len(buffer); i += cacheLine {
				buffer[i] ^= opaqueZero
			}
		}
	}
}

// opaqueZero is a variable so that the compiler keeps a store that changes nothing.
var opaqueZero byte

// Check returns an error for the first output that is wrong.
func (s *Schedule) Check(memory []byte, ranks int) (err error) {
	for _, r := range s.Outputs {
		s.walk(r, memory, ranks, func(at int, have, want []byte) bool {
			if string(have) != string(want) {
				err = r.mismatch(at, have, want)
			}
			return err == nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Region) mismatch(at int, have, want []byte) error {
	i := 0
	for have[i] == want[i] {
		i++
	}
	what := fmt.Sprintf("the message from rank %d", r.Source)
	if r.Content == Sum {
		what = "the sum"
	}
	return fmt.Errorf("%w: byte %d of %d in %s is %#02x, not %#02x", ErrWrongData, at+i, r.Length, what, have[i], want[i])
}

// walk passes a region to visit piece by piece, beside what belongs there, until visit says stop.
func (s *Schedule) walk(r Region, memory []byte, ranks int, visit func(at int, have, want []byte) bool) {
	const word = 8
	var block [blockBytes]byte
	count, weight := r.weights(ranks)
	for at := 0; at < r.Length; {
		position := r.Position + at
		skip := position % word
		n := min(len(block)-skip, r.Length-at)
		for i := 0; i < skip+n; i += word {
			index := uint64((position + i) / word)
			if r.Content == Noise {
				binary.LittleEndian.PutUint64(block[i:], mix(index^uint64(r.Source+1)<<44))
				continue
			}
			h := mix(index + 1)
			binary.NativeEndian.PutUint32(block[i:], element(uint32(h), count, weight))
			binary.NativeEndian.PutUint32(block[i+4:], element(uint32(h>>32), count, weight))
		}
		if !visit(at, memory[r.Offset+at:][:n], block[skip:][:n]) {
			return
		}
		at += n
		if s.Beat != nil {
			s.Beat()
		}
	}
}

// weights returns how many ranks' values make up the region, and the sum of their weights.
func (r Region) weights(ranks int) (count, weight uint32) {
	const distinct = 61
	if r.Content != Sum {
		return 1, uint32(1 + r.Source%distinct)
	}
	for rank := range ranks {
		weight += uint32(1 + rank%distinct)
	}
	return uint32(ranks), weight
}

// element is linear in its rank's weight, so a sum costs no more to predict than one value.
// One value is at most 307, which keeps sums exact up to 54,000 ranks.
func element(hash, count, weight uint32) uint32 {
	return math.Float32bits(float32(count*(hash&63) + weight*(1+hash>>6&3)))
}

// mix scatters the bits of x, with SplitMix64's constants.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

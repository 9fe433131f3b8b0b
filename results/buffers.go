package results

import "fmt"

// Buffers says what happens to a probe's buffers between iterations. It is saved as a word, if it is not BuffersReused.
type Buffers int

const (
	// BuffersReused are left alone, as in OSU, so they may stay in a cache.
	BuffersReused Buffers = iota
	// BuffersRewritten are written by their rank before each iteration, as an application's are. That is not timed.
	BuffersRewritten
)

// String returns "reused" or "rewritten".
func (b Buffers) String() string {
	if b == BuffersRewritten {
		return "rewritten"
	}
	return "reused"
}

// MarshalText implements [encoding.TextMarshaler].
func (b Buffers) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Buffers) UnmarshalText(text []byte) error {
	for _, known := range []Buffers{BuffersReused, BuffersRewritten} {
		if string(text) == known.String() {
			*b = known
			return nil
		}
	}
	return fmt.Errorf("buffers are reused or rewritten, not %.40q", text)
}

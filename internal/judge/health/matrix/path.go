package matrix

import "github.com/mpibench/mpibench/results"

// Role is a port's part in a reading.
type Role int

// The roles. They are valid indexes of an array of two.
const (
	Sender Role = iota
	Receiver
)

// Roles lists both.
var Roles = [2]Role{Sender, Receiver}

// Other returns the role of the peer.
func (r Role) Other() Role { return Sender + Receiver - r }

// With returns the direction in which a port has this role.
func (r Role) With(port, peer ID) Ends {
	if r == Sender {
		return Ends{port, peer}
	}
	return Ends{peer, port}
}

// Ends is a direction between two ports.
type Ends struct{ From, To ID }

// Reversed returns the other direction.
func (e Ends) Reversed() Ends { return Ends{e.To, e.From} }

// End returns the port that has a role.
func (e Ends) End(r Role) ID {
	if r == Sender {
		return e.From
	}
	return e.To
}

// Peer returns the end that is not the given one.
func (e Ends) Peer(port ID) ID { return e.From + e.To - port }

// Has reports whether a port is one of the ends.
func (e Ends) Has(port ID) bool { return e.From == port || e.To == port }

func (e Ends) compare(other Ends) int {
	if e.From != other.From {
		return int(e.From - other.From)
	}
	return int(e.To - other.To)
}

// Reading is one measurement. It is small, since an all-pairs matrix has millions.
type Reading struct {
	Ends
	// Mbit and Latency, in microseconds, are zero where they were not measured.
	Mbit, Latency float64
	// Pair holds the rest. It is never nil.
	Pair *results.Pair
}

// NewReading returns the reading of a pair.
func NewReading(e Ends, pair *results.Pair) Reading {
	return Reading{Ends: e, Mbit: 8 * pair.BandwidthMBPerS, Latency: pair.LatencyMicroseconds, Pair: pair}
}

// IsSurvey reports whether the pair was measured in its turn, and not for any reason of its own.
func (r Reading) IsSurvey() bool { return !r.Pair.Retest && r.Pair.Purpose == "" }

// IsRetest reports whether the pair was measured to settle a doubt.
func (r Reading) IsRetest() bool { return r.Pair.Retest && r.Pair.Purpose == "" }

// sharesItsPorts reports whether the reading's own hosts had other load, so that it says little about its path.
func (r Reading) sharesItsPorts() bool {
	return r.Pair.Purpose == results.PurposeLoaded || r.Pair.Purpose == results.PurposeTogether
}

// Path is every reading of one direction, oldest first. Other load on a host or a link can only make a reading
// worse, so a path's figures are those of its best one.
type Path []Reading

// Ends returns the direction of a path that is not empty.
func (p Path) Ends() Ends { return p[0].Ends }

// Last returns the newest reading of a path that is not empty.
func (p Path) Last() Reading { return p[len(p)-1] }

// Mbit returns the best bandwidth, or zero.
func (p Path) Mbit() float64 {
	best := 0.0
	for _, r := range p {
		best = max(best, r.Mbit)
	}
	return best
}

// Latency returns the best latency in microseconds, or zero.
func (p Path) Latency() float64 {
	best := 0.0
	for _, r := range p {
		if r.Latency > 0 && (best == 0 || r.Latency < best) {
			best = r.Latency
		}
	}
	return best
}

package spec

import (
	"time"

	"github.com/mpibench/mpibench/results"
)

// Waiver accepts a known fault, so that it fails no host.
type Waiver struct {
	// Code is that of the finding.
	Code string
	// Hosts and Ports narrow the waiver. Where one is empty, the waiver holds for all.
	Hosts  Hosts
	Ports  []string
	Reason string
	// Until is the last day on which the waiver holds, in UTC. Without one, it holds for ever.
	Until time.Time
}

// WaiverFor returns the waiver that accepts a finding about a host's port, in a check made at the given time.
// The port is empty for a finding about the whole host, which only a waiver without ports accepts.
func (s *Spec) WaiverFor(code string, host results.Host, port string, at time.Time) (Waiver, bool) {
	if s == nil {
		return Waiver{}, false
	}
	for _, w := range s.Waivers {
		coversHost := len(w.Hosts) == 0 || w.Hosts.Contains(host)
		coversPort := len(w.Ports) == 0 || namesPort(w.Ports, port)
		if w.Code == code && coversHost && coversPort && !w.Expired(at) {
			return w, true
		}
	}
	return Waiver{}, false
}

// Expired reports whether the waiver's last day was over at the given time.
func (w Waiver) Expired(at time.Time) bool {
	return !w.Until.IsZero() && !at.Before(w.Until.AddDate(0, 0, 1))
}

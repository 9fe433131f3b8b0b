package trend

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// PortFigure is one of the figures that a check gives each port.
type PortFigure struct {
	Name string `json:"figure"`
	Unit string `json:"unit"`

	of    func(health.Port) float64
	write func(float64) string
	// worsening returns by what share a new level is worse than an old one, and leastWorsening is what counts.
	worsening      func(before, after float64) float64
	leastWorsening float64
}

func microseconds(value float64) string { return units.Number(value) + " us" }

func fall(before, after float64) float64 { return 1 - after/before }
func rise(before, after float64) float64 { return after/before - 1 }

// A port's latency depends on which peers it met, so it must change by more than its bandwidth.
var portFigures = []PortFigure{
	{"send rate", "Mbit/s", func(p health.Port) float64 { return p.SendMbit }, units.BitRate, fall, MinChange},
	{"receive rate", "Mbit/s", func(p health.Port) float64 { return p.ReceiveMbit }, units.BitRate, fall, MinChange},
	{"latency", "us", func(p health.Port) float64 { return p.LatencyMicroseconds }, microseconds, rise, 0.25},
}

// Decline is a port's figure that has settled at a worse level than it began at.
type Decline struct {
	Host string `json:"host"`
	Port string `json:"port,omitempty"`
	PortFigure
	// Before and After are the medians of the first level and of the last, which began at Since.
	Before float64   `json:"before"`
	After  float64   `json:"after"`
	Since  time.Time `json:"since_utc"`

	// Times and Values are all the figure's readings.
	Times  []time.Time `json:"-"`
	Values []float64   `json:"-"`
}

// Subject returns HOST:PORT.
func (d Decline) Subject() string { return health.Port{Host: d.Host, Device: d.Port}.Name() }

// Worsening is the share by which the figure has become worse.
func (d Decline) Worsening() float64 { return d.worsening(d.Before, d.After) }

// findDeclines returns the worst first, and the number of figures that it could test.
func findDeclines(checks []Check) (declines []Decline, tested int) {
	tracks := slices.DeleteFunc(portTracks(checks), func(d *Decline) bool { return len(d.Values) < 2*MinRun })
	declines = []Decline{}
	for _, d := range tracks {
		l := emptyLevels(len(tracks))
		for _, value := range d.Values {
			l.add(value/d.Values[0], 0)
		}
		bounds := l.bounds()
		last := bounds[len(bounds)-2]
		d.Before = d.Values[0] * math.Exp(l.median(0, bounds[1]))
		d.After = d.Values[0] * math.Exp(l.median(last, len(d.Values)))
		d.Since = d.Times[last]
		// One good reading after a mend is no new level yet, but the port is then no longer worse.
		stillWorse := d.worsening(d.Before, d.Values[len(d.Values)-1]) >= d.leastWorsening/2
		if d.Worsening() >= d.leastWorsening && stillWorse {
			declines = append(declines, *d)
		}
	}
	slices.SortStableFunc(declines, func(a, b Decline) int { return cmp.Compare(b.Worsening(), a.Worsening()) })
	return declines, len(tracks)
}

// portTracks gathers the readings of each figure of each port. Checks that measured in another way are kept apart.
func portTracks(checks []Check) []*Decline {
	type key struct {
		host, port, figure string
		method             method
	}
	var tracks []*Decline
	trackOf := map[key]*Decline{}
	for _, c := range checks {
		for _, p := range c.Ports {
			for _, figure := range portFigures {
				k, value := key{p.Host, p.Device, figure.Name, c.method}, figure.of(p)
				if value <= 0 {
					continue
				}
				if trackOf[k] == nil {
					trackOf[k] = &Decline{Host: p.Host, Port: p.Device, PortFigure: figure}
					tracks = append(tracks, trackOf[k])
				}
				trackOf[k].Times = append(trackOf[k].Times, c.Started)
				trackOf[k].Values = append(trackOf[k].Values, value)
			}
		}
	}
	return tracks
}

// declineFindings gives one finding to all the ports in which one figure declined.
func (t Checks) declineFindings() []results.Finding {
	var findings []results.Finding
	for _, same := range curves.Group(t.Declines, func(d Decline) string { return d.Name }) {
		f := results.Finding{
			Severity: results.SeverityFail, Code: PortDeclined,
			Advice: "Check what changed then. 'mpibench compare' on the checks before and after it lists " +
				"changes of firmware and software.",
		}
		for _, d := range same {
			f.Hosts = append(f.Hosts, d.Host)
			if d.Port != "" {
				f.Ports = append(f.Ports, d.Subject())
			}
		}
		slices.Sort(f.Hosts)
		f.Hosts = slices.Compact(f.Hosts)
		worst := same[0]
		f.Message = fmt.Sprintf("The %s of %s has been %.0f%% worse since %s: %s, from %s.", worst.Name,
			worst.Subject(),
			100*worst.Worsening(), worst.Since.Format(time.DateOnly), worst.write(worst.After),
			worst.write(worst.Before))
		if len(same) > 1 {
			f.Message += fmt.Sprintf(" It is the worst of %d such ports, on %s.", len(same), hostlist.Compact(f.Hosts))
		}
		findings = append(findings, f)
	}
	return findings
}

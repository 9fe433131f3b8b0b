package reports

import (
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

func TestOSUGetsOnlyFiguresWithItsDefinition(t *testing.T) {
	changed := func(probe string, change func(*results.Point)) results.Point {
		p := point(probe, 1000, 1)
		change(&p)
		return p
	}
	twoPairs := func(mean time.Duration) results.Point {
		return changed("message-rate", func(p *results.Point) {
			p.Ranks, p.Messages = 4, 128
			p.Samples = []results.Sample{{Iterations: 10, Elapsed: time.Second, MeanElapsed: mean}}
		})
	}
	const leftOut = "left out, as no such table has its definition: "
	for want, p := range map[string]results.Point{
		"2.56 2560.00":           twoPairs(time.Second / 2),
		leftOut + "message-rate": twoPairs(0),
		leftOut + "bandwidth":    changed("bandwidth", func(p *results.Point) { p.Streams = 4 }),
		leftOut + "allreduce":    changed("allreduce", func(p *results.Point) { p.Datatype = "int32" }),
	} {
		wantTexts(t, write(t, "osu", run("r", point("latency", 8, 1), p)), want)
	}
}

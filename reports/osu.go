package reports

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// osuLayout is the version of the OSU Micro-Benchmarks whose tables these are.
const osuLayout = "5.8"

// osuTests gives the title and the column that OSU prints for each probe.
var osuTests = map[string]struct{ title, column string }{
	"latency":        {"Latency", "Latency (us)"},
	"bandwidth":      {"Bandwidth", "Bandwidth (MB/s)"},
	"bibandwidth":    {"Bi-Directional Bandwidth", "Bandwidth (MB/s)"},
	"message-rate":   {"Multiple Bandwidth / Message Rate", "MB/s"},
	"barrier":        {"Barrier Latency", "Avg Latency(us)"},
	"broadcast":      {"Broadcast Latency", "Avg Latency(us)"},
	"reduce":         {"Reduce Latency", "Avg Latency(us)"},
	"allreduce":      {"Allreduce Latency", "Avg Latency(us)"},
	"allgather":      {"Allgather Latency", "Avg Latency(us)"},
	"reduce-scatter": {"Reduce_scatter Latency", "Avg Latency(us)"},
	"alltoall":       {"All-to-All Personalized Exchange Latency", "Avg Latency(us)"},
}

// writeOSU writes a table for each curve that has OSU's definition, under a comment that says whose it is.
func writeOSU(w io.Writer, rs []*results.Result) error {
	var tables, leftOut []string
	restated := make([]*results.Result, len(rs))
	for i, r := range rs {
		restated[i] = r.AsOSU()
	}
	for _, c := range curves.Of(restated...) {
		about := strings.TrimSuffix(c.Probe+" on "+c.Label+", "+c.Party(), ", ")
		if !rs[c.Source].Complete {
			about += ", from an incomplete run"
		}
		if hasOSUDefinition(c) {
			tables = append(tables, osuComment(about)+osuTable(c))
		} else {
			leftOut = append(leftOut, osuComment("left out, as no such table has its definition: "+about))
		}
	}
	if tables == nil {
		return errors.New("no figure here has the definition of an OSU table; use --format csv")
	}
	_, err := io.WriteString(w, strings.Join(append(tables, leftOut...), "\n"))
	return err
}

func osuComment(text string) string { return "# mpibench: " + page.Printable(text) + "\n" }

// hasOSUDefinition reports whether a reader of the table would take the figures for what they are.
// OSU sends on one connection, and sums floats.
func hasOSUDefinition(c curves.Curve) bool {
	_, hasTable := osuTests[c.Probe]
	datatype := c.Points[0].Datatype
	otherSums := strings.Contains(c.Probe, "reduce") && datatype != "" && datatype != "float32"
	return hasTable && c.Statistic == c.OSUStatistic() && c.Streams <= 1 && !otherSums &&
		c.Memory != "gpu" && c.Buffers == results.BuffersReused
}

func osuTable(c curves.Curve) string {
	var out strings.Builder
	test := osuTests[c.Probe]
	fmt.Fprintf(&out, "# OSU MPI %s Test v%s\n", test.title, osuLayout)
	switch info, _ := probes.Describe(c.Probe); {
	case info.SizeStep == 0: // no payload, so no sizes
		fmt.Fprintf(&out, "# %s\n%17.2f\n", test.column, c.Points[0].Value())
	case c.Unit == results.MessagesPerSecond:
		if window := c.Points[0].Window; c.Ranks > 0 && window > 0 {
			fmt.Fprintf(&out, "# [ pairs: %d ] [ window size: %d ]\n", c.Ranks/2, window)
		}
		fmt.Fprintf(&out, "%-10s%18s%18s\n", "# Size", test.column, "Messages/s")
		for _, p := range c.Points {
			fmt.Fprintf(&out, "%-10d%18.2f%18.2f\n", p.Size, p.MBPerS(), p.Value())
		}
	default:
		fmt.Fprintf(&out, "%-10s%18s\n", "# Size", test.column)
		for _, p := range c.Points {
			fmt.Fprintf(&out, "%-10d%18.2f\n", p.Size, p.Value())
		}
	}
	return out.String()
}

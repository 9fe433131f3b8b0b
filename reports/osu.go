package reports

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/carrier"
	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/probes"
	"github.com/mpibench/mpibench/results"
)

// osuLayout is the version of the OSU Micro-Benchmarks whose tables these are.
const osuLayout = "5.8"

// osuTests gives the title and the column that OSU prints for each probe.
var osuTests = map[string]struct{ title, column string }{
	"latency":         {"Latency", "Latency (us)"},
	"bandwidth":       {"Bandwidth", "Bandwidth (MB/s)"},
	"bibandwidth":     {"Bi-Directional Bandwidth", "Bandwidth (MB/s)"},
	"message-rate":    {"Multiple Bandwidth / Message Rate", "MB/s"},
	"barrier":         {"Barrier Latency", "Avg Latency(us)"},
	"broadcast":       {"Broadcast Latency", "Avg Latency(us)"},
	"reduce":          {"Reduce Latency", "Avg Latency(us)"},
	"allreduce":       {"Allreduce Latency", "Avg Latency(us)"},
	"allgather":       {"Allgather Latency", "Avg Latency(us)"},
	"reduce-scatter":  {"Reduce_scatter Latency", "Avg Latency(us)"},
	"alltoall":        {"All-to-All Personalized Exchange Latency", "Avg Latency(us)"},
	"alltoallv":       {"All-to-Allv Personalized Exchange Latency", "Avg Latency(us)"},
	"gather":          {"Gather Latency", "Avg Latency(us)"},
	"scatter":         {"Scatter Latency", "Avg Latency(us)"},
	"multi-latency":   {"Multi Latency", "Latency (us)"},
	"ibarrier":        {"Non-blocking Barrier Latency", osuOverall},
	"ibroadcast":      {"Non-Blocking Broadcast Latency", osuOverall},
	"iallreduce":      {"Non-blocking Allreduce Latency", osuOverall},
	"ialltoall":       {"Non-blocking All-to-All Latency", osuOverall},
	"write-latency":   {"Put Latency", "Latency (us)"},
	"read-latency":    {"Get latency", "Latency (us)"},
	"write-bandwidth": {"Put Bandwidth", "Bandwidth (MB/s)"},
	"read-bandwidth":  {"Get Bandwidth", "Bandwidth (MB/s)"},
}

// osuOverall is the first column of a non-blocking collective.
const osuOverall = "Overall(us)"

// writeOSU writes a table for each curve that has OSU's definition, under a comment that says whose it is.
func writeOSU(w io.Writer, rs []*results.Result) error {
	var tables, leftOut []string
	restated := make([]*results.Result, len(rs))
	for i, r := range rs {
		restated[i] = r.AsOSU()
	}
	for _, c := range curves.Of(restated...) {
		about := osuAbout(c)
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

// osuAbout says whose a table is, in the form that import reads back. The counts stand once, at the end.
func osuAbout(c curves.Curve) string {
	label, party := c.Label, c.Party()
	if party == "" {
		return c.Probe + " on " + label
	}
	for part := range strings.SplitSeq(strings.Replace(party, " on ", ", ", 1), ", ") {
		label = strings.Replace(label, ", "+part, "", 1)
	}
	return c.Probe + " on " + label + ", " + party
}

func osuComment(text string) string { return "# mpibench: " + page.Printable(text) + "\n" }

// hasOSUDefinition reports whether a reader of the table would take the figures for what they are.
// OSU sends on one connection, sums floats, and has one-sided tests only of MPI's put and get.
func hasOSUDefinition(c curves.Curve) bool {
	_, hasTable := osuTests[c.Probe]
	datatype := c.Points[0].Datatype
	otherSums := strings.Contains(c.Probe, "reduce") && datatype != "" && datatype != "float32"
	if info, _ := probes.Describe(c.Probe); info.OneSided && !carrier.IsLibrary(c.Path) {
		return false
	}
	isOSUs := c.Statistic == c.OSUStatistic()
	if osuTests[c.Probe].column == osuOverall {
		_, isOSUs = c.Points[0].Overlap()
	}
	return hasTable && isOSUs && c.Streams <= 1 && !otherSums &&
		c.Memory != "gpu" && c.Buffers == results.BuffersReused
}

func osuTable(c curves.Curve) string {
	var out strings.Builder
	test := osuTests[c.Probe]
	info, _ := probes.Describe(c.Probe)
	if info.OneSided {
		fmt.Fprintf(&out, "# OSU MPI_%s Test v%s\n", test.title, osuLayout)
		out.WriteString("# Window creation: MPI_Win_create\n# Synchronization: MPI_Win_flush\n")
	} else {
		fmt.Fprintf(&out, "# OSU MPI %s Test v%s\n", test.title, osuLayout)
	}
	switch {
	case test.column == osuOverall:
		writeOSUOverlaps(&out, c, info.SizeStep > 0)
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

func writeOSUOverlaps(out io.Writer, c curves.Curve, hasSizes bool) {
	lead := "#"
	if hasSizes {
		lead = "# Size"
	}
	fmt.Fprintf(out, "%-10s%18s%18s%18s%18s\n", lead, osuOverall, "Compute(us)", "Pure Comm.(us)", "Overlap(%)")
	for _, p := range c.Points {
		size := ""
		if hasSizes {
			size = strconv.Itoa(p.Size)
		}
		o, _ := p.Overlap()
		fmt.Fprintf(out, "%-10s%18.2f%18.2f%18.2f%18.2f\n",
			size, o.OverallMicroseconds, o.ComputeMicroseconds, o.AloneMicroseconds, 100*o.Share())
	}
}

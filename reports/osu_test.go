package reports

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/internal/schedule"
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

// Importing our own export, or a log that was saved under OSU's name, must give figures that compare as equal.
func TestProbesLineUpWithOSUsLogs(t *testing.T) {
	for probe, savedAs := range map[string]string{
		"gather": "osu_gather", "scatter": "osu_scatter", "alltoallv": "osu_alltoallv", "multi-latency": "osu_multi_lat",
		"ibarrier": "osu_ibarrier", "ibroadcast": "osu_ibcast", "iallreduce": "osu_iallreduce", "ialltoall": "osu_ialltoall",
		"write-latency": "osu_put_latency", "read-latency": "osu_one_sided_mpi_get",
		"write-bandwidth": "osu_put_bw", "read-bandwidth": "osu_get_bw",
	} {
		built, _ := schedule.Find(probe)
		p, want := point(probe, 64*built.SizeStep, 1), 4.0
		p.Path, p.Unit, p.Samples = results.PathMPI, built.Unit, []results.Sample{{Reported: want}}
		if built.NonBlocking {
			want = 7
			p.Samples[0].Overlap = &results.Overlap{AloneMicroseconds: 4, OverallMicroseconds: want, ComputeMicroseconds: 4}
		}
		ours := run("r", p)
		importer := benchlog.New(benchlog.Options{})
		if err := importer.Import(t.Context(), "log", write(t, "osu", ours)); err != nil {
			t.Fatalf("%s: %v", probe, err)
		}
		if o, _ := importer.Result().Points[0].Overlap(); built.NonBlocking && o.Share() != 0.25 {
			t.Errorf("%s came back with %+v", probe, o)
		}
		saved := *importer.Result()
		saved.Points = slices.Clone(saved.Points)
		saved.Points[0].Probe, saved.Points[0].Statistic = savedAs, results.StatisticMean
		for _, theirs := range []*results.Result{importer.Result(), &saved} {
			a, b := curves.LineUp(theirs, ours)
			for _, got := range []results.Point{a.Points[0], b.Points[0]} {
				if figure, _ := got.Figure(); got.Probe != probe || got.Statistic != b.Points[0].Statistic || figure.Value != want {
					t.Errorf("%s: got %s of %v (%s), want %v", theirs.Points[0].Probe, got.Probe, figure.Value, got.Statistic, want)
				}
			}
		}
	}
}

func TestAnExportComesBackWithItsPathsRanksAndHosts(t *testing.T) {
	placed := func(probe string, path results.Path, ranks, hosts int) results.Point {
		p := point(probe, 8, 1)
		p.Path, p.Ranks, p.Hosts = path, ranks, hosts
		return p
	}
	points := []results.Point{
		placed("latency", results.PathShm, 2, 1), placed("latency", results.PathTCP, 2, 1),
		placed("latency", results.PathTCP, 2, 2),
		placed("gather", results.PathTCP, 4, 2), placed("gather", results.PathTCP, 8, 2),
	}
	for _, rs := range [][]*results.Result{{run("a", points...)}, {run("a", points...), run("a", points...)}} {
		text := write(t, "osu", rs...)
		wantTexts(t, text, "tcp, 4 ranks on 2 hosts")
		importer := benchlog.New(benchlog.Options{})
		if err := importer.Import(t.Context(), "log", text); err != nil || strings.Contains(text, "4 ranks, 4") {
			t.Fatalf("%v\n%s", err, text)
		}
		back := importer.Result().Points
		for _, p := range points {
			same := slices.DeleteFunc(slices.Clone(back), func(q results.Point) bool {
				return q.Probe != p.Probe || q.Path != p.Path || q.Ranks != p.Ranks || q.Hosts != p.Hosts
			})
			if len(same) != len(rs) {
				t.Errorf("%+v came back %d times from\n%s", p.Series, len(same), text)
			}
		}
	}
}

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

type traceEvent struct {
	Ph, Name     string
	Pid, Tid, ID int
	Ts, Dur      float64
	Args         struct{ Bytes int }
}

// timelineArrivals checks that every arrow runs forwards between two slices. It returns the call in which
// the messages of each size arrived.
func timelineArrivals(t *testing.T, path string) map[int]string {
	t.Helper()
	var file struct{ TraceEvents []traceEvent }
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &file) != nil {
		t.Fatalf("%v:\n%.300s", err, text)
	}
	enclosing := func(flow traceEvent) string {
		i := slices.IndexFunc(file.TraceEvents, func(e traceEvent) bool {
			return e.Ph == "X" && e.Tid == flow.Tid && e.Ts <= flow.Ts && flow.Ts < e.Ts+e.Dur
		})
		if i < 0 {
			t.Fatalf("%+v is in no slice", flow)
		}
		return file.TraceEvents[i].Name
	}
	starts, arrivals := map[int]traceEvent{}, map[int]string{}
	for _, e := range file.TraceEvents {
		switch e.Ph {
		case "s":
			starts[e.ID] = e
		case "f":
			if start := starts[e.ID]; start.Ts > e.Ts || start.Pid == e.Pid {
				t.Errorf("an arrow leads from %+v in %s to %+v", start, enclosing(start), e)
			}
			arrivals[starts[e.ID].Args.Bytes] = enclosing(e)
		}
	}
	return arrivals
}

func TestTimelineWithClocks50msApart(t *testing.T) {
	if _, err := os.Stat("/proc/self/timens_offsets"); err != nil {
		lab.Missing(t, "a kernel with time namespaces")
	}
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	for _, library := range profileLibraries {
		dir := profileSite(t)
		ahead, program := profileBuild(t, dir, "cc", "ahead.c"), profileBuild(t, dir, "mpicc."+library, "cases.c", "-pthread")
		launch := profileLaunch(library, "n1,n2", "sh", "-c", `[ $(hostname) = n1 ] && shift; exec "$@"`, "-", ahead, program, "receives")
		mpibench(t, dir, slices.Concat([]string{"profile", "--timeline", "--out", "p", "--"}, launch)...).
			want(t, 0, "107 messages", "Waited for rank 0 on n1")
		want := map[int]string{
			1: "MPI_Recv", 2: "MPI_Waitany", 3: "MPI_Wait", 4: "MPI_Waitsome", 5: "MPI_Waitall", 6: "MPI_Test", 7: "MPI_Mprobe",
			1 << 16: "MPI_Sendrecv",
		}
		if diff := cmp.Diff(want, timelineArrivals(t, filepath.Join(dir, "p", "timeline.json"))); diff != "" {
			t.Errorf("%s: arrivals (-want +got):\n%s", library, diff)
		}
		p := profileSaved(t, dir, "p")
		if s := p.Timeline; s.BackwardArrows > 0 || (s.LargestOffset-50*time.Millisecond).Abs() > s.Uncertainty+time.Microsecond {
			t.Errorf("%s: %d arrows run backwards, at an offset of %v within %v", library, s.BackwardArrows, s.LargestOffset, s.Uncertainty)
		}
		// MPICH's ranks only take the hosts' names, so no port carries their messages.
		if overTCP := len(p.Networks) == 2 && p.Networks[0].Path == results.PathTCP; overTCP != (library == "openmpi") {
			t.Errorf("%s: the networks are %+v", library, p.Networks)
		}
		mpibench(t, dir, slices.Concat([]string{"profile", "--timeline-limit", "40", "--out", "cut", "--"}, launch)...).
			want(t, 0, "40 calls", "The timeline lacks the last")
		timelineArrivals(t, filepath.Join(dir, "cut", "timeline.json"))
	}
}

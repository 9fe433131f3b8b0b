package health_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/results"
)

func importSample(t *testing.T, name string) *results.Result {
	t.Helper()
	text, err := textfile.Read(lab.Sample(t, "matrix/"+name), benchlog.MaxFileBytes)
	if err != nil {
		t.Fatal(err)
	}
	im := benchlog.New(benchlog.Options{})
	if err := im.Import(t.Context(), name, string(text)); err != nil {
		t.Fatal(err)
	}
	return im.Result()
}

// matrix returns an import of hosts n1, n2... that all do alike.
func matrix(hosts int) *results.Result {
	r := &results.Result{Kind: results.KindImport}
	for i := range hosts * hosts {
		if from, to := i/hosts+1, i%hosts+1; from != to {
			r.Pairs = append(r.Pairs, results.Pair{From: fmt.Sprint("n", from), To: fmt.Sprint("n", to), Round: i,
				LatencyMicroseconds: 1, BandwidthMBPerS: 12000})
		}
	}
	return r
}

func withSender(r *results.Result, host string, share float64) *results.Result {
	changed := *r
	changed.Pairs, changed.Matrix = slices.Collect(r.AllPairs()), nil
	for i, p := range changed.Pairs {
		if p.From == host || host == "" {
			changed.Pairs[i].BandwidthMBPerS *= share
		}
	}
	return &changed
}

func summary(findings []results.Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Hosts))
	}
	return strings.Join(parts, "; ")
}

func TestRealMatricesAreHealthyUntilAnyOneHostSendsSlower(t *testing.T) {
	for _, name := range []string{"alaska-ib-16nodes-nxnlatbw.csv", "alaska-roce-16nodes-nxnlatbw.csv",
		"csd3-ib-56nodes-nxnlatbw.csv"} {
		r := importSample(t, name)
		v := health.Judge(r)
		if len(v.Findings) > 0 || len(v.Hosts) < 16 {
			t.Errorf("%s: %d hosts, and %+v", name, len(v.Hosts), v.Findings)
		}
		for _, host := range v.Hosts {
			if got, want := summary(health.Judge(withSender(r, host,
				0.85)).Findings), "fail slow-sender ["+host+"]"; got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestRealMatricesShowTheirSwitches(t *testing.T) {
	groups := health.Judge(importSample(t, "alaska-roce-16nodes-nxnlatbw.csv")).Groups
	if groups == nil || fmt.Sprint(groups.Hosts) != "[[0 1 2 5 7 9 12 13 14] [3 4 6 8 10 11 15]]" {
		t.Errorf("Alaska has groups %+v", groups)
	}
	if groups := health.Judge(importSample(t, "csd3-ib-56nodes-nxnlatbw.csv")).Groups; groups != nil {
		t.Errorf("CSD3, whose latency has no pattern, has groups %+v", groups)
	}
}

func TestImportedPairOnlyWarnsAndSlowHalvesAreAnUplink(t *testing.T) {
	r := matrix(6)
	r.Pairs[0].BandwidthMBPerS /= 2
	if got := summary(health.Judge(r).Findings); got != "warn slow-pair [n1 n2]" {
		t.Error(got)
	}
	r = matrix(6)
	for i, p := range r.Pairs {
		if (p.From > "n4") != (p.To > "n4") {
			r.Pairs[i].BandwidthMBPerS /= 2
		}
	}
	if got := summary(health.Judge(r).Findings); got != "warn oversubscribed [n5 n6]" {
		t.Error(got)
	}
}

func TestOthersFindingsAreMergedOnce(t *testing.T) {
	r := matrix(4)
	r.Scan = &results.Scan{Lost: []results.LostHost{{Host: "n5", Error: "ssh timed out"}}}
	r.Warnings = append(r.Warnings,
		results.Finding{Severity: results.SeverityWarn, Code: "kernel", Hosts: []string{"n1"}},
		results.Finding{Severity: results.SeverityFail, Code: health.Unreachable, Hosts: []string{"n5"}},
		results.Finding{Severity: results.SeverityFail, Code: "port-down", Hosts: []string{"n2"}})
	v := health.Judge(r)
	if got := summary(v.Findings); got != "fail unreachable [n5]; fail port-down [n2]; warn kernel [n1]" ||
		fmt.Sprint(v.Failing) != "[n5 n2]" {
		t.Error(got, v.Failing)
	}
}

func TestWireErrorsWarnBeforeTheySlowAHost(t *testing.T) {
	r := matrix(4)
	r.Pairs[0].Counters = []results.Counter{{Host: "n2", Device: "mlx5_0:1", Name: "link_error_recovery", Value: 3},
		{Host: "n1", Device: "tcp", Name: "retransmits", Value: 9}}
	if got := summary(health.Judge(r).Findings); got != "warn link-errors [n2]" {
		t.Error(got)
	}
}

func TestChangesNameOnlyTheHostsThatChanged(t *testing.T) {
	describe := func(before, after *results.Result) string {
		var parts []string
		for _, c := range health.Changes(before, after, 0.05) {
			parts = append(parts, fmt.Sprint(c.Hosts, c.What, " ", c.Worse))
		}
		return strings.Join(parts, "; ")
	}
	healthy := matrix(4)
	for want, got := range map[string]string{
		"":                                       describe(healthy, withSender(healthy, "", 0.97)),
		"[n3]slow-sender true; [n3]sending true": describe(healthy, withSender(healthy, "n3", 0.5)),
		"[n3]slow-sender false; [n3]sending false": describe(withSender(healthy, "n3", 0.5), healthy),
		"[n2]sending true":                         describe(healthy, withSender(healthy, "n2", 0.93)),
		"[n4]missing false":                        describe(withSender(healthy, "n4", 0.5), matrix(3)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The sample was saved by check in the lab, with these faults planted. It must always read the same.
func TestSavedCheckKeepsItsVerdict(t *testing.T) {
	v := health.Judge(lab.Saved(t, "testdata/check-v1.json"))
	if got := summary(v.Findings); got != "fail unreachable [n5]; fail packet-loss [n1]; fail slow-sender [n3]" ||
		v.Bisection == nil || v.Load == nil {
		t.Errorf("got %s, %v, %v", got, v.Bisection, v.Load)
	}
}

func TestNoResultMakesItPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	host := func() string { return fmt.Sprint("n", random.IntN(6)) }
	figure := func() float64 { return []float64{0, -1, 1e-300, 1, 30, 100, 100, 100, 1e300}[random.IntN(9)] }
	purposes := []results.Purpose{"", "", "", "", "control", "across", "within", "idle", "loaded", "future"}
	for trial := range 600 {
		r := &results.Result{Kind: []results.Kind{results.KindCheck, results.KindImport}[trial%2]}
		if trial%5 > 0 {
			r.Scan = &results.Scan{
				Against: []string{host()}[:random.IntN(2)], Lost: []results.LostHost{{Host: host()}}[:random.IntN(2)],
				Splits: []results.Split{{Groups: [][]string{{host(), host()}, {host(), "other"}, {}}},
					{}}[:random.IntN(3)],
				Soak: 1, MinBandwidthMbit: figure(),
			}
		}
		for round := range random.IntN(120) {
			p := results.Pair{
				From: host(), To: host(), Round: round / (1 + trial%3), AtOnce: random.IntN(4),
				Retest: random.IntN(3) == 0, Split: random.IntN(4) - 1,
				Purpose: purposes[random.IntN(len(purposes))], Error: "failed"[:random.IntN(10)/9],
				LatencyMicroseconds: figure(), MeanMicroseconds: figure(), BandwidthMBPerS: figure(),
			}
			if random.IntN(4) == 0 {
				p.Datagrams = &results.Datagrams{Sent: random.IntN(3), Lost: random.IntN(2), MTU: random.IntN(3),
					PathMTU: random.IntN(3)}
			}
			r.Pairs = append(r.Pairs, p)
		}
		for _, f := range health.Judge(r).Findings {
			if f.Code == "" || f.Message == "" || f.Advice == "" || f.Hosts == nil {
				t.Fatalf("trial %d: incomplete finding %+v", trial, f)
			}
		}
		health.Changes(r, matrix(3), 0.05)
	}
}

func TestTwoSlowHostsInAnImportAreNoThinUplink(t *testing.T) {
	r := matrix(8)
	for i, p := range r.Pairs {
		if p.From > "n6" || p.To > "n6" {
			r.Pairs[i].BandwidthMBPerS /= 2
		}
	}
	if got := summary(health.Judge(r).Findings); got != "fail slow-sender [n7 n8]; fail slow-receiver [n7 n8]" {
		t.Error(got)
	}
}

// The first release saved no word of its own trouble, so it shows only in how many hosts were lost, and how.
func TestAFirstReleaseCheckThatLostMostHostsIsUndecided(t *testing.T) {
	for _, lost := range [][]results.LostHost{
		{{Host: "n1", Round: 3, Error: "killed"}, {Host: "n2", Round: 3, Error: "killed"},
			{Host: "n3", Round: 4, Error: "killed"}},
		{{Host: "n4", Error: "pipe2: too many open files"}},
	} {
		r := matrix(4)
		r.Kind, r.Complete, r.Scan = results.KindCheck, true, &results.Scan{Lost: lost}
		if v := health.Judge(r); v.Outcome != health.Undecided || len(v.Failing) > 0 {
			t.Errorf("after %v it is %s, and drains %v", lost, v.Outcome, v.Failing)
		}
	}
}

package reports

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/mpibench/mpibench/internal/base/junit"
	"github.com/mpibench/mpibench/results"
)

// checkWithOneFault has five hosts that reach 100 MB/s, of which n2 has another MTU than is specified.
func checkWithOneFault() *results.Result {
	r := &results.Result{Kind: results.KindCheck, Complete: true, Scan: &results.Scan{Path: results.PathTCP}}
	r.Doctor, r.Specification = &results.Doctor{}, &results.Specification{Text: "groups: {ports: {name: eth0, mtu: 1500}}"}
	for i := range 5 {
		name := fmt.Sprint("n", i+1)
		r.Hosts = append(r.Hosts, results.Host{
			Name: name, Setup: &results.Setup{}, Interfaces: []results.Interface{{Name: "eth0", State: "up", MTU: 1500}},
		})
		r.Scan.Hosts = append(r.Scan.Hosts, name)
		r.Scan.Ports = append(r.Scan.Ports, results.Port{Host: name, Device: "eth0"})
	}
	r.Hosts[1].Interfaces[0].MTU = 9000
	for range 3 {
		for _, from := range r.Scan.Hosts {
			for _, to := range r.Scan.Hosts {
				pair := results.Pair{
					From: from, To: to, Path: results.PathTCP, Round: len(r.Pairs) + 1, AtOnce: 1,
					BandwidthMBPerS: 100, LatencyMicroseconds: 20, Datagrams: &results.Datagrams{Sent: 5000},
				}
				if from != to {
					r.Pairs = append(r.Pairs, pair)
				}
			}
		}
	}
	return r
}

func wantGauges(t *testing.T, r *results.Result, lines ...string) {
	t.Helper()
	text := write(t, "prometheus", r)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if _, err := parser.TextToMetricFamilies(strings.NewReader(text)); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	wantTexts(t, text, lines...)
}

func TestACheckHasGaugesForEachPort(t *testing.T) {
	r := checkWithOneFault()
	r.Labels = map[string]string{"rack": "a7"}
	wantGauges(t, r,
		`mpibench_verdict{rack="a7",kind="check",host="n[1-5]",verdict="faulty"} 1`,
		`mpibench_verdict{rack="a7",kind="check",host="n[1-5]",verdict="healthy"} 0`,
		`mpibench_host_failed{rack="a7",kind="check",host="n2"} 1`,
		`mpibench_port_passed{rack="a7",kind="check",host="n1",port="eth0"} 1`,
		`mpibench_port_send_bytes_per_second{rack="a7",kind="check",host="n2",port="eth0"} 100000000`,
		`mpibench_port_latency_seconds{rack="a7",kind="check",host="n2",port="eth0"} 0.00002`,
		`code="mtu-differs",severity="fail"} 1`)
}

func TestARunsGaugesSayWhereAndCarryItsLabels(t *testing.T) {
	latency := point("latency", 8, 20)
	latency.Participants = []int{0, 2}
	r := run("night", latency)
	r.Labels = map[string]string{"fw.version": `4"0`, "fw-version": "b", "host": "mine", "2nd": "c"}
	r.Launches = []results.Launch{{ID: 1, Ranks: []results.Placement{
		{Rank: 0, Host: "n1", Interface: "eth0"}, {Rank: 1, Host: "n2", Interface: "eth5"}, {Rank: 2, Host: "n3", Interface: "eth1"},
	}}}
	wantGauges(t, r, `mpibench_time_seconds{label_2nd="c",fw_version="b",label_fw_version="4\"0",label_host="mine",`+
		`host="n[1,3]",port="eth[0-1]",probe="latency",path="tcp",size_bytes="8",ranks="2",hosts="2",`)
}

func TestJUnitHasACaseForEachPort(t *testing.T) {
	var document struct {
		Suite junit.Suite `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(write(t, "junit", checkWithOneFault())), &document); err != nil {
		t.Fatal(err)
	}
	var failed []string
	for _, c := range document.Suite.Cases {
		if c.Failure != nil {
			failed = append(failed, c.Class+" "+c.Name+" "+c.Failure.Message)
		}
	}
	const want = "mpibench verdict faulty; mpibench.n2 eth0 mtu-differs"
	if got := strings.Join(failed, "; "); got != want || document.Suite.Counts != (junit.Counts{Tests: 6, Failures: 2}) {
		t.Errorf("got %q and %+v", got, document.Suite.Counts)
	}
}

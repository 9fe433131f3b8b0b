package view

import (
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/results"
)

func TestTheRecordStandsAlone(t *testing.T) {
	r := &results.Result{
		Kind: results.KindCheck, Tool: results.Tool{Version: "2.0"}, Started: time.Date(2027, 3, 1, 9, 30, 0, 0, time.UTC),
		Command:       []string{"mpibench", "check", "--hosts", "n[1-2]"},
		Specification: &results.Specification{Name: "s.yaml", Text: "groups: as typed"},
		Hosts: []results.Host{{Name: "n1", RDMAPorts: []results.RDMAPort{{
			Device: "mlx5_0", Port: 1, LinkLayer: "InfiniBand", Firmware: "28.39.1002",
			GIDs: []results.GID{{Address: "fe80::a088:c203:2f:1e04"}},
		}}}},
	}
	v := health.Verdict{Outcome: health.Faulty, Ports: []health.Port{
		{Host: "n1", Device: "mlx5_0:1", State: health.PortFailed, SendMbit: 96000, Expected: health.Expectation{LeastMbit: 361000}},
	}}
	var text strings.Builder
	if err := (page.Document{Blocks: []page.Block{checkRecord(r, v), checkPortTables(r, v)}}).WriteHTML(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"2027-03-01 09:30 UTC", "mpibench 2.0", "check --hosts &#39;n[1-2]&#39;", "groups: as typed",
		"361 Gbit/s", "96 Gbit/s", "0xa088c203002f1e04", "28.39.1002",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the record lacks %q", want)
		}
	}
}

func TestTheDrainLineHasOnlySlurmsNames(t *testing.T) {
	r := &results.Result{Hosts: []results.Host{{Name: "n3-ib", SlurmNode: "n3"}, {Name: "n4-ib", SlurmNode: "n4"}, {Name: "login"}}}
	v := health.Verdict{
		Failing: []string{"login", "n3-ib", "n4-ib"}, FailingCodes: []string{"slow-sender"},
	}
	const want = "scontrol update NodeName='n[3-4]' State=DRAIN Reason='mpibench: slow-sender'"
	if got := DrainCommand(r, v); got != want {
		t.Errorf("got %s", got)
	}
}

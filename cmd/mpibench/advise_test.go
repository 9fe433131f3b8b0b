package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// advised runs advise, and returns its output with line breaks and padding taken out.
func advised(t *testing.T, code int, args ...string) string {
	t.Helper()
	got := call(t, append([]string{"advise", "--out", t.TempDir()}, args...)...)
	text := strings.Join(strings.Fields(got.stdout+got.stderr), " ")
	if got.code != code || strings.Contains(text, "NaN") || strings.Contains(text, "+Inf") {
		t.Fatalf("advise %v gave %+v, want exit %d", args, got, code)
	}
	return text
}

func adviceSays(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in: %s", want, text)
		}
	}
}

func TestAdviseKeepsItsPromisedFields(t *testing.T) {
	out := t.TempDir()
	got := call(t, "advise", "--out", out, "--format", "json", "--standard-price", "2.40", "--rdma-price", "3.60", "--license-cost", "1")
	type side struct {
		Seconds float64 `json:"seconds"`
		Low     float64 `json:"seconds_low"`
		High    float64 `json:"seconds_high"`
		Cost    float64 `json:"cost_per_job"`
	}
	var a struct {
		Version        int     `json:"format_version"`
		Verdict        string  `json:"verdict"`
		Ratio          float64 `json:"break_even_price_ratio"`
		Price          float64 `json:"break_even_price_per_node_hour"`
		Standard, RDMA side
	}
	if err := json.Unmarshal([]byte(got.stdout), &a); err != nil || a.Version != 1 || a.Verdict != "measure-first" || a.Ratio <= 1 || a.Price <= 2.4 {
		t.Fatalf("got %+v, %v", got, err)
	}
	for _, s := range []side{a.Standard, a.RDMA} {
		if s.Low <= 0 || s.Low >= s.Seconds || s.Seconds >= s.High || s.Cost <= 0 {
			t.Errorf("got %+v", s)
		}
	}
	for _, name := range []string{"result.json", "report.html", "cost-against-price.svg", "cost-against-price.png"} {
		if info, err := os.Stat(filepath.Join(out, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s was not saved: %v", name, err)
		}
	}
}

func TestAdviceFormatVersion1(t *testing.T) {
	wantSameFields(t, "testdata/advice-v1.json",
		"--standard-purchase", "9000", "--rdma-purchase", "11000", "--licence-cost", "0.1", "--deadline", "2h")
}

func TestPurchaseFormatVersion1(t *testing.T) {
	wantSameFields(t, "testdata/purchase-v1.json", "--purchase", "testdata/purchase-v1.yaml")
}

// wantSameFields holds an answer to a saved one. Figures may change with the model. No field may go, or change its type.
func wantSameFields(t *testing.T, path string, flags ...string) {
	t.Helper()
	saved, err := os.ReadFile(path)
	printed := call(t, append([]string{"advise", "--out", t.TempDir(), "--format", "json"}, flags...)...).stdout
	var want, got any
	if err := errors.Join(err, json.Unmarshal(saved, &want), json.Unmarshal([]byte(printed), &got)); err != nil {
		t.Fatal(err)
	}
	now := jsonFields("", got)
	for _, field := range jsonFields("", want) {
		if !slices.Contains(now, field) {
			t.Errorf("%s is gone", field)
		}
	}
}

// jsonFields lists the path and the type of each value.
func jsonFields(path string, value any) []string {
	fields := []string{fmt.Sprintf("%s (%T)", path, value)}
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			fields = append(fields, jsonFields(path+"."+name, inner)...)
		}
	case []any:
		for _, inner := range value {
			fields = append(fields, jsonFields(path+"[]", inner)...)
		}
	}
	return fields
}

func TestAdvisePages(t *testing.T) {
	adviceSays(t, advised(t, 0), "NEEDS-PRICES", "worked example on an assumed workload", "[assumed] 100 Gbit/s InfiniBand")
	adviceSays(t, advised(t, 0, "--profile", "fem-solve", "--standard-purchase", "9000", "--rdma-purchase", "11000", "--format", "markdown"), "so it pays", "Payback", "5 years")
	adviceSays(t, advised(t, 0, "--profile", "loosely-coupled", "--standard-price", "2", "--rdma-price", "3", "--format", "html"), "so it does not pay", "<svg")
	adviceSays(t, advised(t, 0, "--deadline", "4200", "--standard-price", "2", "--rdma-price", "3"), "Only RDMA meets the deadline")
	adviceSays(t, advised(t, 0, "--deadline", "70m", "--standard-price", "2", "--rdma-price", "3"), "Only RDMA meets the deadline, on 8 nodes", "rdma (cheapest)")
	adviceSays(t, advised(t, 0, "--format", "csv"), "role,network,", "needs-prices,8,256,")
	for _, name := range workload.Examples() {
		if _, err := workload.Read(name, []byte(call(t, "advise", "--show", name).stdout)); err != nil {
			t.Errorf("--show %s: %v", name, err)
		}
	}
}

func TestAdviseRefusesBadInput(t *testing.T) {
	for line, want := range map[string]string{
		"--standard-price -2 --rdma-price 3":        "cannot be negative",
		"--standard-price 0 --rdma-price 3":         "above 0",
		"--standard-price 2,40":                     "no currency sign or comma",
		"--standard-price nan":                      "plain number",
		"--rdma-price 3":                            "give --standard-price too",
		"--standard-price 2 --rdma-purchase 9000":   "not both",
		"--standard-purchase 9000 --utilisation 80": "like 80% or 0.8",
		"--deadline 6:00":                           "is not a time",
		"--profile cfd-hallo":                       "did you mean cfd-halo?",
		"--rdma infiniband-10":                      "does not exist",
		"--rdma-path shm":                           "names none",
		"--standard roce-25 --rdma roce-25":         "both networks are",
		"--nodes 3":                                 "says nothing about 3",
		"melt":                                      "put --profile before it",
	} {
		adviceSays(t, advised(t, exitFailed, strings.Fields(line)...), want)
	}
}

func TestAdviseOnOtherPeoplesFiles(t *testing.T) {
	mpiP := lab.Sample(t, "profiles/mpip-3.4.1-fft-256ranks-elided.txt")
	adviceSays(t, advised(t, 0, "--profile", mpiP), "only a ceiling", "--nodes")
	adviceSays(t, advised(t, 0, "--profile", mpiP, "--nodes", "2", "--profiled-on", "rdma"), "alltoall", "3 of 256 ranks", "[imported]")
	adviceSays(t, advised(t, 0, "--profile", lab.Sample(t, "profiles/ipm-2.0.6-banner-fft-40ranks.txt")), "only a ceiling", "no message sizes", "Ceiling 1.14x")
	adviceSays(t, advised(t, 0, "--profile", lab.Sample(t, "profiles/ipm-wrf-288ranks-first-36-tasks.xml"),
		"--rdma", lab.Sample(t, "pairs/alaska-ib100-vs-roce25/ib-osu_latency.txt")), "wrf.exe", "36 of 288 ranks", "no bandwidth curve", "on your word")
	adviceSays(t, advised(t, exitFailed, "--rdma", lab.Sample(t, "pairs/aks-ipoib-vs-rdma/rdma-nccl-allreduce.txt")), "no latency curve")
}

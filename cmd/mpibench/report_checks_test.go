package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

// saveCheck saves a check of four hosts with an MTU of 1500, in which every pair reaches the bandwidth.
func saveCheck(t *testing.T, folder string, day int, mbPerS float64) string {
	t.Helper()
	r := &results.Result{
		Kind: results.KindCheck, Complete: true, Started: time.Date(2027, 1, day, 0, 0, 0, 0, time.UTC),
		Scan: &results.Scan{Path: results.PathTCP, Hosts: []string{"n1", "n2", "n3", "n4"}}, Doctor: &results.Doctor{},
	}
	for _, from := range r.Scan.Hosts {
		eth0 := results.Interface{Name: "eth0", State: "up", MTU: 1500}
		r.Hosts = append(r.Hosts, results.Host{Name: from, Setup: &results.Setup{}, Interfaces: []results.Interface{eth0}})
		r.Scan.Ports = append(r.Scan.Ports, results.Port{Host: from, Device: "eth0"})
		for _, to := range r.Scan.Hosts {
			if from != to {
				r.Pairs = append(r.Pairs, results.Pair{
					From: from, To: to, Path: results.PathTCP, Round: len(r.Pairs) + 1, AtOnce: 1,
					BandwidthMBPerS: mbPerS, LatencyMicroseconds: 20, Datagrams: &results.Datagrams{Sent: 5000},
				})
			}
		}
	}
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("day-%02d.json", day)))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := r.Write(file); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestASavedCheckIsJudgedAgainstAnotherSpecification(t *testing.T) {
	folder := t.TempDir()
	check, spec, out := saveCheck(t, folder, 1, 100), filepath.Join(folder, "s.yaml"), filepath.Join(folder, "out")
	text := "groups:\n- {hosts: n2, ports: {name: eth0, mtu: 9000}}\n- ports: eth0\n"
	if err := os.WriteFile(spec, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	call(t, "report", check, "--fail-on", "fail").expect(t, 0, "HEALTHY")
	call(t, "report", check, "--spec", spec).expect(t, 0, "FAULTY")
	call(t, "report", check, "--spec", spec, "--fail-on", "fail", "--out", out).expect(t, 1, "NodeName=n2 ")
	if passed, err := os.ReadFile(filepath.Join(out, "passed-hosts.txt")); string(passed) != "n1\nn3\nn4\n" {
		t.Errorf("the hosts that passed are %q, %v", passed, err)
	}
	if err := os.WriteFile(spec, []byte(text+"waivers: {code: mtu-differs, reason: old switch}"), 0o666); err != nil {
		t.Fatal(err)
	}
	call(t, "report", check, "--spec", spec, "--fail-on", "fail", "--format", "json").expect(t, 0, `"state": "waived"`)
	call(t, "report", "testdata/saved/run-v1.json", "--spec", spec).expect(t, 2, "is of kind run")
}

func TestATrendOverChecksCanFail(t *testing.T) {
	folder := t.TempDir()
	for day, want := range map[int]int{3: 2, 8: 0, 12: 1} {
		nights := filepath.Join(folder, fmt.Sprint(day))
		if err := os.Mkdir(nights, 0o777); err != nil {
			t.Fatal(err)
		}
		for night := 1; night <= day; night++ { // every port loses a tenth on the ninth night, so each check passes
			saveCheck(t, nights, night, 100-10*float64(night/9)+float64(night%3)/10)
		}
		call(t, "report", nights, "--fail-on", "fail").expect(t, want, []string{"HEALTHY", "10% worse since 2027-01-09", "UNDECIDED"}[want])
		call(t, "report", nights, "--format", "json").expect(t, 0, `"checks": {`)
	}
}

package spec

import (
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

func parseText(text string) (*Spec, error) {
	return Parse(&results.Specification{Name: "s.yaml", Text: text})
}

func sample(t *testing.T) *Spec {
	t.Helper()
	file, err := Load("testdata/version1.yaml", []string{"pcie-degraded"})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := Parse(file)
	return s
}

func TestVersion1OpensWhole(t *testing.T) {
	want := &Spec{
		Groups: []Group{
			{"gpu", NewHosts("gpu01", "gpu02", "gpu03", "gpu04"), []Ports{
				{
					Names: []string{"mlx5_0:1", "mlx5_1:1", "mlx5_4:1"}, RateMbit: 400000, PCIe: PCIeLink{32, 16},
					Firmware:         []string{"28.39.1002", "28.40.1000"},
					MinBandwidthMbit: 380000, MaxLatency: 2500 * time.Nanosecond, Tolerance: 0.05,
				},
				{Names: []string{"eth0"}, MTU: 9000},
			}},
			{"compute", nil, []Ports{{
				Names: []string{"eth0"}, RateMbit: 25000, MTU: 1500, Firmware: []string{"4.40, 0x8001c967"},
				MinBandwidthMbit: 23000, Tolerance: 0.1,
			}}},
		},
		Waivers: []Waiver{{
			"pcie-degraded", NewHosts("gpu03"), []string{"mlx5_4:1"}, "a new riser is on order",
			time.Date(2027, 1, 31, 0, 0, 0, 0, time.UTC),
		}},
	}
	if got := sample(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAHostIsFoundByAnyOfItsNames(t *testing.T) {
	s := sample(t)
	for want, hosts := range map[string][]results.Host{
		"gpu": {
			{Name: "GPU02"}, {Name: "gpu02.example.org"},
			{Name: "gpu02-ib", Setup: &results.Setup{Hostname: "gpu02.example.org"}},
			{Name: "10.0.0.2", SlurmNode: "gpu02"},
		},
		"compute": {{Name: "gpu05"}, {Name: "gpu02-ib"}},
	} {
		for _, host := range hosts {
			if got := s.GroupOf(host).Name; got != want {
				t.Errorf("%+v is in %s, want %s", host, got, want)
			}
		}
	}
}

func TestLimitsIncludeTheTolerance(t *testing.T) {
	ports, listed := sample(t).Expect(results.Host{Name: "gpu01"}, "mlx5_4")
	if !listed || ports.LeastBandwidthMbit() != 361000 || ports.MostLatency() != 2625*time.Nanosecond {
		t.Errorf("got %v, %v Mbit/s and %v", listed, ports.LeastBandwidthMbit(), ports.MostLatency())
	}
	if _, listed := (*Spec)(nil).Expect(results.Host{Name: "gpu01"}, "mlx5_4"); listed {
		t.Error("a nil specification lists a port")
	}
}

func TestAWaiverHoldsOnlyWhereAndWhileItSays(t *testing.T) {
	s, lastHour := sample(t), time.Date(2027, 1, 31, 23, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		code, host, port string
		at               time.Time
		want             bool
	}{
		{"pcie-degraded", "gpu03", "mlx5_4:1", lastHour, true},
		{"pcie-degraded", "gpu03", "mlx5_4:1", lastHour.Add(time.Hour), false},
		{"pcie-degraded", "gpu03", "mlx5_0:1", lastHour, false},
		{"pcie-degraded", "gpu03", "", lastHour, false},
		{"pcie-degraded", "gpu02", "mlx5_4:1", lastHour, false},
		{"port-slow", "gpu03", "mlx5_4:1", lastHour, false},
	} {
		if _, got := s.WaiverFor(c.code, results.Host{Name: c.host}, c.port, c.at); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestABadFileGetsItsLineAndTheFix(t *testing.T) {
	const port = "groups:\n- ports:\n  - name: eth0\n    "
	for text, want := range map[string]string{
		"":                               "s.yaml:1: a specification is lines of KEY: VALUE; 'mpibench spec",
		"racks: 3\nformat-version: 2":    "s.yaml:2: this mpibench reads format-version 1, not \"2\"",
		"tolerance: 5%":                  "s.yaml:1: a specification has no groups",
		"tolerance: 5\ngroups: x":        "s.yaml:1: tolerance: \"5\" is not a share below 100%; write it like 5%",
		"groups:\n- name: a":             "s.yaml:2: a group has no ports",
		"groups:\n- hosts:\n  ports: a":  "s.yaml:2: hosts has no value",
		"groups:\n- ports: a\n- port: b": "s.yaml:3: the group on line 2 already applies to any host",
		"groups:\n- {hosts: 'n[1-3]', ports: a}\n- {hosts: N3, ports: a}": "s.yaml:3: n3 is in the group on line 2 too",
		"groups:\n- ports:\n  - mlx5_0\n  - mlx5_0:1":                     "s.yaml:4: mlx5_0:1 is already listed on line 3",
		"groups:\n- ports: e[1-999]":                                      "s.yaml:2: name: more than 256 ports",
		port + "mut: 9000":                                                "s.yaml:4: in a port, there is no key \"mut\"; did you mean mtu?",
		port + "mtu: 9k":                                                  "s.yaml:4: mtu: \"9k\" is not an MTU",
		port + "rate: 100":                                                "s.yaml:4: rate: \"100\" is not a rate; write it with its unit",
		port + "max-latency: 2":                                           "s.yaml:4: max-latency: \"2\" is not a latency",
		port + "pcie: 17GT/s x16":                                         "s.yaml:4: pcie: \"17GT/s x16\" is not a PCIe link",
		port + "firmware:":                                                "s.yaml:4: firmware has no value",
		port + "\nwaivers:\n- code: x":                                    "s.yaml:6: a waiver has no reason",
		port + "\nwaivers:\n- until: 01/02/2027":                          "s.yaml:6: until: \"01/02/2027\" is not a day; write it as YYYY-MM-DD",
	} {
		if _, err := parseText(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAWaiverNeedsAKnownCode(t *testing.T) {
	_, err := Load("testdata/version1.yaml", []string{"pcie-degrades"})
	if err == nil || !strings.Contains(err.Error(), "version1.yaml:26: code: there is no code \"pcie-degraded\"; did you mean") {
		t.Error(err)
	}
}

func TestOtherSpellingsReadTheSame(t *testing.T) {
	text, _ := os.ReadFile("testdata/version1.yaml")
	respelled := strings.NewReplacer("min-bandwidth", "Min_Bandwidth", "32GT/s x16", "Gen5 x16", "400Gbit/s", "400 Gbps",
		"2.5us", "2.5 µs", "hosts: gpu03", "host: GPU03", "gpu[01-04]", "[gpu01, 'gpu[02-04]']", "5%", "0.05").Replace(string(text))
	if got, err := parseText(respelled); err != nil || !reflect.DeepEqual(got, sample(t)) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestADamagedFileIsReadOrRefusedByName(t *testing.T) {
	text, _ := os.ReadFile("testdata/version1.yaml")
	random := rand.New(rand.NewPCG(1, 2))
	const inserts = " \n-:[]{},#&*'\"x0"
	for range 2000 {
		at := random.IntN(len(text) - 8)
		damaged := string(text[:at]) + string(inserts[random.IntN(len(inserts))]) + string(text[at+random.IntN(8):])
		s, err := parseText(damaged)
		if err == nil && len(s.Groups) == 0 || err != nil && !strings.HasPrefix(err.Error(), "s.yaml") {
			t.Fatalf("got %+v, %v from\n%s", s, err, damaged)
		}
	}
}

package setup

import (
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

const testSpec = `groups:
- ports:
  - {name: "mlx5_0:1", rate: 200G, firmware: "20.39", pcie: Gen4 x16}
  - {name: bond0, rate: 50G, mtu: 9000}
  - eth1
`

// specified is a healthy cluster whose devices all have one name, with a specification.
func specified(hosts int, text string) *results.Result {
	r := healthy(hosts)
	r.Started = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	r.Specification = &results.Specification{Name: "s.yaml", Text: text}
	for _, h := range r.Hosts {
		h.RDMAPorts[0].Device, h.RDMAPorts[1].Device = "mlx5_0", "mlx5_0"
	}
	return r
}

func TestTheSpecificationFailsOneHostOrAll(t *testing.T) {
	for name, c := range map[string]struct {
		plant         func(*results.Host)
		want, message string
	}{
		"MTU":         {func(h *results.Host) { h.Interfaces[0].MTU = 1500 }, "fail mtu-differs", "bond0 has an MTU of 1500, and the specification asks for 9000"},
		"rate":        {func(h *results.Host) { h.RDMAPorts[0].SpeedMbit = 100000 }, "fail port-slow", "runs at 100 Gbit/s"},
		"firmware":    {func(h *results.Host) { h.RDMAPorts[0].Firmware = "20.390" }, "fail firmware-differs", "asks for 20.39"},
		"PCIe":        {func(h *results.Host) { h.RDMAPorts[0].PCI.Lanes = 8 }, "fail pcie-degraded", "16 GT/s x8"},
		"down":        {func(h *results.Host) { h.RDMAPorts[0].State = "init" }, "fail port-down", "mlx5_0:1 is init"},
		"bond member": {func(h *results.Host) { h.Interfaces[2].State = "no-carrier" }, "fail port-down", "eth1 has no carrier"},
		"no adapter":  {func(h *results.Host) { h.RDMAPorts = nil }, "fail missing-port", "mlx5_0:1 is missing"},
		"unreadable":  {func(h *results.Host) { h.RDMAPorts[0].Firmware = "" }, "warn not-verified", "does not report its firmware"},
	} {
		t.Run(name, func(t *testing.T) {
			r := specified(3, testSpec)
			c.plant(&r.Hosts[1])
			if got, messages := verdict(t, r); got != c.want+" n2" || !strings.Contains(messages, c.message) {
				t.Errorf("one host: got %q:\n%s", got, messages)
			}
			c.plant(&r.Hosts[0])
			if got, _ := verdict(t, r); got != c.want+" n[1-2]" {
				t.Errorf("a majority: got %q", got)
			}
			c.plant(&r.Hosts[2])
			if got, _ := verdict(t, r); got != c.want+" n[1-3]" {
				t.Errorf("every host: got %q", got)
			}
		})
	}
}

func TestAVerdictIsEarned(t *testing.T) {
	const waiver = "waivers:\n- {code: mtu-differs, hosts: n1, ports: bond0, reason: old switch, until: 2027-01-01}"
	badMTU := func(r *results.Result) { r.Hosts[0].Interfaces[0].MTU = 1500 }
	for name, c := range map[string]struct {
		spec     string
		change   func(*results.Result)
		outcome  Outcome
		findings string
	}{
		"as specified":          {testSpec, func(*results.Result) {}, Healthy, ""},
		"faster than specified": {testSpec, func(r *results.Result) { r.Hosts[0].RDMAPorts[0].SpeedMbit *= 2 }, Healthy, ""},
		"in no group":           {strings.Replace(testSpec, "- ports", "- hosts: n[1-2]\n  ports", 1), func(*results.Result) {}, Undecided, "warn not-verified n3"},
		"damaged":               {"groups: [", func(*results.Result) {}, Undecided, "warn not-verified n[1-3]"},
		"stopped":               {testSpec, func(r *results.Result) { r.Complete = false }, Undecided, ""},
		"launcher failed": {testSpec, func(r *results.Result) {
			r.Doctor.Unexamined = []results.Failure{{Host: "n4", Error: "ssh was not found"}}
		}, Undecided, "warn not-examined n4"},
		"skipped": {testSpec, func(r *results.Result) {
			badMTU(r)
			r.Doctor.Skipped = []string{"mtu-differs"}
		}, Healthy, ""},
		"device excluded": {testSpec, func(r *results.Result) {
			r.Hosts[0].RDMAPorts, r.Doctor.ExcludedDevices = nil, []string{"mlx5_0"}
		}, Healthy, ""},
		"waived": {testSpec + waiver, badMTU, Healthy, "info mtu-differs n1"},
		"waived for one of two": {testSpec + waiver, func(r *results.Result) {
			badMTU(r)
			r.Hosts[2].Interfaces[0].MTU = 1500
		}, Faulty, "fail mtu-differs n3"},
		"waiver expired": {testSpec + waiver, func(r *results.Result) {
			badMTU(r)
			r.Started = r.Started.AddDate(0, 0, 1)
		}, Faulty, "fail mtu-differs n1; info waiver-expired n1"},
	} {
		t.Run(name, func(t *testing.T) {
			r := specified(3, c.spec)
			c.change(r)
			if got, messages := verdict(t, r); got != c.findings || Decide(r).Outcome != c.outcome {
				t.Errorf("got %s with %q:\n%s", Decide(r).Outcome, got, messages)
			}
		})
	}
}

func TestASpecifiedLimitMustHaveBeenMeasured(t *testing.T) {
	for tested, want := range map[string]string{
		"bond0": "warn not-verified n[1-2]; info not-verified n[1-2]", "bond0 eno1": "info not-verified n[1-2]",
		"mlx5_0:1": "info not-verified n[1-2]",
	} {
		r := specified(2, "groups: {ports: [{name: 'mlx5_0, bond0', min-bandwidth: 1G}, {name: eno1, max-latency: 1ms}, eth1]}")
		r.Scan = &results.Scan{}
		for device := range strings.FieldsSeq(tested) {
			r.Scan.Ports = append(r.Scan.Ports, results.Port{Host: "n1", Device: device}, results.Port{Host: "n2", Device: device})
		}
		if got, messages := verdict(t, r); got != want {
			t.Errorf("%s tested: got %q:\n%s", tested, got, messages)
		}
	}
}

func TestDifferentHardwareIsJudgedApart(t *testing.T) {
	slow := func(h *results.Host) { h.RDMAPorts[0].SpeedMbit = 100000 }
	for name, c := range map[string]struct {
		hosts  int
		others []int
		change func(*results.Host)
		want   string
	}{
		"two racks":               {6, []int{5, 6}, slow, "warn port-slow n[5-6]"},
		"a small rack among many": {100, []int{41, 42, 43, 44}, slow, "warn port-slow n[41-44]"},
		"a rack and a bad cable":  {100, []int{7, 41, 42, 43, 44}, slow, "fail port-slow n7; warn port-slow n[41-44]"},
		"scattered bad cables":    {100, []int{7, 8, 50, 90}, slow, "fail port-slow n[7-8,50,90]"},
		"a slow majority":         {6, []int{1, 2, 3, 4, 5}, slow, "warn port-slow n[1-5]"},
		"another kind of server": {6, []int{1}, func(h *results.Host) {
			slow(h)
			h.CPUModel = "older"
		}, "warn port-slow n1"},
		"fewer rails, and a spare port": {6, []int{1, 2, 3, 4}, func(h *results.Host) {
			h.RDMAPorts = append(h.RDMAPorts, h.RDMAPorts[0])
		}, "warn port-missing n[5-6]; info pcie-ceiling n[1-4]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := specified(c.hosts, "")
			r.Specification = nil
			for _, host := range c.others {
				c.change(&r.Hosts[host-1])
			}
			if got, messages := verdict(t, r); got != c.want {
				t.Errorf("got %q:\n%s", got, messages)
			}
		})
	}
}

func TestAnInterfaceWithLimitsNeedsAnAddress(t *testing.T) {
	r := specified(2, "groups: {ports: [{name: 'eno1, eth0', min-bandwidth: 1G}]}")
	r.Hosts[1].Interfaces[3].Addresses = []string{"fe80::1/64"}
	if got, messages := verdict(t, r); got != "fail no-address n2" {
		t.Errorf("got %q:\n%s", got, messages)
	}
}

func TestAnExpiredWaiverIsNotedAndOneOfAnUntestedHostRefused(t *testing.T) {
	const waivers = "groups: {ports: [bond0]}\nwaivers: [{reason: known, hosts: n2, "
	if got, _ := verdict(t, specified(3, waivers+"code: port-slow, until: 2026-12-31}]")); got != "info waiver-expired n2" {
		t.Errorf("got %q", got)
	}
	if _, messages := verdict(t, specified(3, waivers+"code: unreachable}]")); !strings.Contains(messages, "cannot be waived") {
		t.Errorf("got %q", messages)
	}
}

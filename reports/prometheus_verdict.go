package reports

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/curves"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// addVerdict adds a gauge for each outcome, so that an alert's series exists whether or not it fires.
func (e *exposition) addVerdict(r *results.Result, v health.Verdict, labels []string) {
	whole := slices.Concat(labels, []string{"host", hostsOf(r)})
	for _, each := range []health.Outcome{health.Healthy, health.Faulty, health.Undecided} {
		e.add("verdict", "1 for the verdict that was given", slices.Concat(whole, []string{"verdict", string(each)}),
			oneIf(each == v.Outcome))
	}
	heldBack := map[string][]string{}
	for _, p := range v.Ports {
		heldBack[p.Host] = append(heldBack[p.Host], p.Codes...)
	}
	for _, f := range v.Findings {
		// A cable's finding also lists the hosts behind it, which may well have passed.
		isCable := f.Code == health.BadLink || len(f.Links) > 0
		subjects := slices.DeleteFunc(spec.SubjectsOf(f), func(s spec.Subject) bool {
			return s.Host == "" || isCable && !slices.Contains(heldBack[s.Host], f.Code)
		})
		if len(subjects) == 0 {
			subjects = []spec.Subject{{Host: hostsOf(r)}}
		}
		for _, cable := range cableLabels(f) {
			for _, s := range subjects {
				e.add("finding", "1 for each host or port that a finding names", slices.Concat(labels, []string{
					"host", s.Host, "port", s.Port, "code", f.Code, "severity", string(f.Severity), "cable", cable,
				}), 1)
			}
		}
	}
}

// cableLabels returns the ends of each of a finding's cables, or one empty label if it names none.
func cableLabels(f results.Finding) []string {
	labels := make([]string, max(len(f.Links), 1))
	for i, link := range f.Links {
		labels[i] = link.Ends[0].Label + " - " + link.Ends[1].Label
	}
	return labels
}

func (e *exposition) addCheck(r *results.Result, labels []string) {
	const bytesPerMbit, secondsPerMicrosecond = 1e6 / 8, 1e-6
	v := health.Judge(r)
	e.addVerdict(r, v, labels)
	passed, failing := setOf(v.Passed), setOf(v.Failing)
	for _, host := range slices.Sorted(slices.Values(v.Hosts)) {
		own := slices.Concat(labels, []string{"host", host})
		e.add("host_passed", "1 if every port of the host passed", own, oneIf(passed[host]))
		e.add("host_failed", "1 if the host is at fault, and should be drained", own, oneIf(failing[host]))
	}
	note := softwareNote(r)
	for _, p := range v.Ports {
		own := slices.Concat(labels, []string{"host", p.Host, "port", p.Device})
		measured := func(name, help string, value float64) {
			if value > 0 {
				e.add(name, help, slices.Concat(own, []string{"note", note}), value)
			}
		}
		e.add("port_passed", "1 if the port passed, or its fault is waived", own,
			oneIf(p.State == health.PortPassed || p.State == health.PortWaived))
		e.add("port_failed", "1 if the port is at fault", own, oneIf(p.State == health.PortFailed))
		e.add("port_link_flaps", "Times that the link went down during the check", own, float64(p.Flaps))
		measured("port_send_bytes_per_second", "Payload rate at which the port sends", p.SendMbit*bytesPerMbit)
		measured("port_receive_bytes_per_second", "Payload rate at which the port receives", p.ReceiveMbit*bytesPerMbit)
		measured("port_least_bytes_per_second", "Payload rate that the port must reach",
			p.Expected.LeastMbit*bytesPerMbit)
		measured("port_latency_seconds", "One-way latency of the port", p.LatencyMicroseconds*secondsPerMicrosecond)
	}
}

// softwareNote returns the words that must go with a check's figures if they come from emulated RDMA, or else "".
func softwareNote(r *results.Result) string {
	emulated := func(p results.Port) bool { return p.Software }
	if r.Scan != nil && r.Scan.Network() == results.PathRDMA && slices.ContainsFunc(r.Scan.Ports, emulated) {
		return curves.SoftwareLabel
	}
	return ""
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

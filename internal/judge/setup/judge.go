// Package setup judges whether hosts are set up so that MPI jobs can run.
// It reads only a saved result. Package examine gathers the facts.
package setup

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/results"
)

// Check is one thing that doctor looks at, and what it found.
type Check struct {
	Name string
	// Seen sums up the facts. It is empty where there were none to judge.
	Seen     string
	Findings []results.Finding
	// OnRequest is set for a check of a file that the user names.
	OnRequest bool
}

// check adds its findings to the exam, and returns what it saw.
type check struct {
	name string
	run  func(*exam) string
}

var standardChecks = []check{
	{"Reachability", checkReachability},
	{"Name resolution", checkNames},
	{"Docker's subnets", checkDocker},
	{"Ports", checkPorts},
	{"Link rates", checkRates},
	{"MTU", checkMTU},
	{"PCIe links", checkPCIe},
	{"Kernel", checkKernel},
	{"Drivers", checkDrivers},
	{"Firmware", checkFirmware},
	{"Locked memory", checkMemlock},
	{"Open files", checkOpenFiles},
	{"/dev/shm", checkSharedMemory},
	{"Clocks", checkClocks},
	{"Library path", checkLibraryPath},
	{"MPI library", checkMPI},
	{"MPI hello world", checkHello},
}

var requestedChecks = []check{
	{"Program", checkProgram},
	{"Azure Batch pool", checkPools},
}

// Checks runs every check on a result. It returns nil for a result that doctor had no part in.
func Checks(r *results.Result) []Check {
	if r.Doctor == nil {
		return nil
	}
	e := exam{Doctor: r.Doctor, hosts: slices.DeleteFunc(slices.Clone(r.Hosts), func(h results.Host) bool { return h.Setup == nil })}
	var all []Check
	for i, check := range slices.Concat(standardChecks, requestedChecks) {
		e.findings = nil
		seen := check.run(&e)
		all = append(all, Check{check.name, seen, e.findings, i >= len(standardChecks)})
	}
	return all
}

// Judge returns the findings of all checks, the worst first.
func Judge(r *results.Result) []results.Finding {
	var findings []results.Finding
	for _, check := range Checks(r) {
		findings = append(findings, check.Findings...)
	}
	order := []results.Severity{fail, warn, info}
	slices.SortStableFunc(findings, func(a, b results.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return findings
}

const (
	fail = results.SeverityFail
	warn = results.SeverityWarn
	info = results.SeverityInfo
)

// exam is the facts under judgement, and the findings of the check that is running.
type exam struct {
	*results.Doctor
	// hosts are those that were examined, so each has a Setup.
	hosts    []results.Host
	findings []results.Finding
}

func (e *exam) add(severity results.Severity, code string, hosts []string, message, advice string) {
	e.findings = append(e.findings, results.Finding{Severity: severity, Code: code, Hosts: append([]string{}, hosts...), Message: message, Advice: advice})
}

// each adds a finding for each distinct complaint, which is the rest of a sentence that starts with the hosts.
// A host with nothing to complain of gives "".
func (e *exam) each(severity results.Severity, code, advice string, complaint func(results.Host) string) {
	e.report(severity, code, advice, e.tally(complaint))
}

func (e *exam) report(severity results.Severity, code, advice string, complaints tally) {
	for _, g := range complaints.groups() {
		e.add(severity, code, g.hosts, fmt.Sprintf("On %s, %s.", list(g.hosts), g.value), advice)
	}
}

func (e *exam) names() []string {
	names := make([]string, len(e.hosts))
	for i, h := range e.hosts {
		names[i] = h.Name
	}
	return names
}

// list writes hosts for a message. The finding's own field has them all.
func list(hosts []string) string {
	const longest = 120
	if text := hostlist.Compact(hosts); len(text) <= longest || len(hosts) < 2 {
		return text
	}
	return fmt.Sprintf("%s and %d other hosts", hosts[0], len(hosts)-1)
}

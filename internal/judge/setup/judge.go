// Package setup judges whether hosts are set up so that MPI jobs can run.
// It reads only a saved result, whose facts package collect/setup gathers.
package setup

import (
	"fmt"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// Check is one thing that doctor looks at, and what it found.
type Check struct {
	Name string
	// Seen sums up the facts. It is empty where there were none to judge.
	Seen     string
	Findings []results.Finding
	// OnRequest is set for a check of a file that the user names, or of a system that the hosts may not run.
	OnRequest bool
	// Skipped is set where the user left out all of the check's codes.
	Skipped bool
}

// check is one entry of the list of checks.
type check struct {
	name string
	// run adds its findings to the exam, and returns what it saw.
	run func(*exam) string
	// codes are those that its findings can have.
	codes     []string
	onRequest bool
}

var checks = []check{
	always("Reachability", checkReachability, "unreachable", NotExamined, "no-network", "network-unusable"),
	onRequest("Specification", checkSpecification,
		"missing-port", "no-address", "port-down", "port-slow", "mtu-differs", "firmware-differs", "pcie-degraded",
		NotVerified, "waiver-expired"),
	onRequest("Specified limits", checkLimitsWereMeasured, NotVerified),
	always("Name resolution", checkNames, "name-duplicate", "name-unresolved", "name-loopback", "name-wrong-address"),
	always("Addresses", checkAddresses, "address-duplicate"),
	always("Docker's subnets", checkDocker, "docker-subnet", "shared-address"),
	always("Ports", checkPorts, "port-down", "port-missing", "verbs-unusable", "counter-stuck"),
	always("Link rates", checkRates, "port-slow"),
	always("MTU", checkMTU, "mtu-differs", "path-mtu-small"),
	always("PCIe links", checkPCIe, "pcie-degraded", "pcie-ceiling"),
	always("Kernel", bySystem(checkKernel), "kernel-differs"),
	always("Drivers", checkDrivers, "driver-differs"),
	always("Firmware", checkFirmware, "firmware-differs"),
	always("Locked memory", checkMemlock, "memlock-low"),
	always("Open files", checkOpenFiles, "open-files-low"),
	always("/dev/shm", checkSharedMemory, "shm-small"),
	always("Clocks", checkClocks, "clock-offset"),
	always("Library path", bySystem(checkLibraryPath), "library-path-differs"),
	always("MPI library", bySystem(checkMPI), "mpi-missing", "mpi-differs"),
	onRequest("MPI launch service", checkLaunchService, "mpi-launch-service"),
	always("MPI hello world", checkHello, "mpi-hello"),
	onRequest("Program", bySystem(checkProgram), "program-missing", "program-differs", "program-unchecked",
		"runtime-missing", "runtime-differs", "library-missing", "library-differs"),
	onRequest("Azure Batch pool", checkPools,
		"azure-internode-off", "azure-task-slots", "azure-no-rdma", "azure-windows", "azure-unchecked",
		"docker-subnet"),
}

func always(name string, run func(*exam) string, codes ...string) check {
	return check{name: name, run: run, codes: codes}
}

func onRequest(name string, run func(*exam) string, codes ...string) check {
	return check{name: name, run: run, codes: codes, onRequest: true}
}

// Codes returns every code that a finding of doctor's can have, sorted.
func Codes() []string {
	var codes []string
	for _, c := range checks {
		codes = append(codes, c.codes...)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

const (
	fail = results.SeverityFail
	warn = results.SeverityWarn
	info = results.SeverityInfo
)

// exam holds the facts that are being judged, and the findings of the check that is running.
type exam struct {
	*results.Doctor
	// hosts are those that were examined, so each has a Setup.
	hosts []results.Host
	// scan is what a check measured. It is nil for doctor alone.
	scan    *results.Scan
	started time.Time
	// spec is nil where the result has no specification, or has one that cannot be read, as specErr then says.
	spec     *spec.Spec
	specErr  error
	findings []results.Finding
}

func (e *exam) add(severity results.Severity, code string, hosts []string, message, advice string) {
	e.findings = append(e.findings, results.Finding{
		Severity: severity, Code: code, Hosts: append([]string{}, hosts...), Message: message, Advice: advice,
	})
}

// reportEach asks each host for a complaint, or "" for none, and reports them.
func (e *exam) reportEach(severity results.Severity, code, advice string, complaint func(results.Host) string) {
	e.report(severity, code, advice, e.tally(complaint))
}

// report adds a finding for each distinct complaint, which completes the sentence "On HOSTS, ...".
func (e *exam) report(severity results.Severity, code, advice string, complaints tally) {
	for _, g := range complaints.groups() {
		e.add(severity, code, g.hosts, fmt.Sprintf("On %s, %s.", hostList(g.hosts), g.value), advice)
	}
}

func (e *exam) names() []string {
	names := make([]string, len(e.hosts))
	for i, h := range e.hosts {
		names[i] = h.Name
	}
	return names
}

// hostList writes hosts for a message, and abridges a long list. The finding's own field has them all.
func hostList(hosts []string) string {
	const longest = 120
	if text := hostlist.Compact(hosts); len(text) <= longest || len(hosts) < 2 {
		return text
	}
	return fmt.Sprintf("%s and %d other hosts", hosts[0], len(hosts)-1)
}

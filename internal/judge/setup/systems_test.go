package setup

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

func TestWindowsHostsAreComparedWithEachOther(t *testing.T) {
	for want, change := range map[string]func(*results.Setup){
		"":                             func(*results.Setup) {},
		"fail mpi-differs [n6]":        func(s *results.Setup) { s.MPIVersion = "Microsoft MPI 10.0.12498.5" },
		"fail mpi-launch-service [n6]": func(s *results.Setup) { s.LaunchService.Error = "timed out" },
		"warn mpi-launch-service [n6]": func(s *results.Setup) {
			s.LaunchService.State, s.LaunchService.Error = "stopped", "connection refused"
		},
	} {
		r := healthy(6)
		for i := 3; i < 6; i++ {
			h := &r.Hosts[i]
			h.Windows, h.Kernel = &results.Windows{}, "Windows 10.0.20348"
			h.Setup.MPIVersion = "Microsoft MPI 10.1.12498.18"
			h.Setup.MPI = &results.File{Path: `C:\Windows\System32\msmpi.dll`, Digest: "ff"}
			h.Setup.Program.Digest = "00"
			h.Setup.LaunchService = &results.LaunchService{State: "running", TriedFrom: "n4", Port: 8677}
		}
		change(r.Hosts[5].Setup)
		e := &exam{Doctor: r.Doctor, hosts: r.Hosts}
		for _, c := range checks {
			if c.name != "Drivers" { // the fixture's drivers are named after its kernel
				c.run(e)
			}
		}
		var got []string
		for _, f := range e.findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Code, " ", f.Hosts))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

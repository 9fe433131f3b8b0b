package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

func isWindows(h results.Host) bool { return h.Windows != nil }

// bySystem runs a check on the Linux hosts and on the Windows hosts apart. Their software differs of necessity.
func bySystem(check func(*exam) string) func(*exam) string {
	return func(e *exam) string {
		all := e.hosts
		defer func() { e.hosts = all }()
		var seen []string
		for _, windows := range []bool{false, true} {
			e.hosts = slices.DeleteFunc(slices.Clone(all), func(h results.Host) bool { return isWindows(h) != windows })
			if len(e.hosts) == len(all) {
				return check(e)
			}
			if len(e.hosts) == 0 {
				continue
			}
			if text := check(e); text != "" {
				seen = append(seen, hostList(e.names())+": "+text)
			}
		}
		return strings.Join(seen, "; ")
	}
}

// firewallAdvice is for trial connections that failed.
func (e *exam) firewallAdvice() string {
	const advice = "MPI connects on random ports. Let the firewall pass all traffic between these hosts, " +
		"and check their routes, cables and switch ports."
	return advice + when(slices.ContainsFunc(e.hosts, isWindows), " Windows Firewall needs an inbound rule for each "+
		"program: mpibench.exe, mpiexec.exe, smpd.exe and your own.")
}

func checkLaunchService(e *exam) string {
	blocked, absent := tally{}, tally{}
	for _, h := range e.hosts {
		switch s := h.Setup.LaunchService; {
		case s == nil || s.Error == "":
		case s.State == "running":
			blocked.add(h.Name, fmt.Sprintf("MS-MPI's launch service runs, but another host cannot connect to its "+
				"port %d: %s", s.Port, s.Error))
		default:
			absent.add(h.Name, fmt.Sprintf("mpiexec cannot start ranks from another host: "+
				"MS-MPI's launch service is %s, and no smpd answers on port %d",
				cmp.Or(s.State, "in an unknown state"), s.Port))
		}
	}
	e.report(fail, "mpi-launch-service",
		"Allow msmpilaunchsvc.exe and smpd.exe through the firewall, on any port.", blocked)
	e.report(warn, "mpi-launch-service",
		"Run Start-Service MsmpiLaunchSvc there as an administrator, or run smpd -d while jobs last.", absent)
	return e.tally(func(h results.Host) string {
		switch s := h.Setup.LaunchService; {
		case s == nil:
			return ""
		case s.TriedFrom != "" && s.Error == "":
			return fmt.Sprint("answers on port ", s.Port)
		default:
			return cmp.Or(s.State, "unknown")
		}
	}).String()
}

// Package survey reads one host's network hardware, and works out which of it a run would use.
package survey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/collect/switches"
	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/transport/rdma"
	"github.com/mpibench/mpibench/results"
)

// Request says which host to survey, and what the user would ask a run for.
type Request struct {
	// Saved is set to read the copy of /sys in the folder Tree, in place of this host.
	Saved bool
	Tree  string
	// Device is an RDMA device as NAME[:PORT], or empty to choose one.
	Device  string
	Network results.Network
	// Switches says what to read of the network beyond the host. Its counters are read twice, Watch apart.
	Switches switches.Request
	Watch    time.Duration
	// Timeout is how long a program that asks the switches may take.
	Timeout time.Duration
}

// Take makes the survey.
func (r Request) Take(ctx context.Context) (view.Survey, error) {
	isHere := !r.Saved && runtime.GOOS == "linux"
	s := view.Survey{}
	if isHere || r.Saved || r.Switches.Live || !r.Switches.WantsSubnets() { // a saved subnet can be read anywhere
		host, err := readHost(r.Saved, r.Tree, r.Network.ExcludedDevices)
		if err != nil {
			return s, err
		}
		s = surveyHost(host, r.Saved, r.Device, r.Network)
	}
	look := switches.Look{IsHere: isHere, Device: r.Device, Watch: r.Watch, Limit: r.Timeout}
	saved, problems := r.Switches.Survey(ctx, &s.Host, look)
	addCabling(&s, saved, problems)
	return s, context.Cause(ctx)
}

func addCabling(s *view.Survey, saved *results.Cabling, problems []results.Finding) {
	site := cabling.Of([]results.Host{s.Host}, saved)
	s.Findings = append([]results.Finding{}, slices.Concat(s.Findings, site.Findings(s.Host), problems)...)
	s.IsUnread = slices.ContainsFunc(problems, func(f results.Finding) bool { return f.Severity != results.SeverityInfo })
	if len(saved.Subnets) > 0 {
		s.Cabling = saved
	}
	for _, subnet := range site.Subnets {
		m := subnet.Map(true)
		m.Finish(s.Findings)
		s.Subnets, s.Maps = append(s.Subnets, subnet.Summary()), append(s.Maps, m)
	}
	s.SwitchPorts = map[string]string{}
	note := func(name string) {
		if plug := site.Plug(s.Host.Name, name); plug.IsSeen() {
			s.SwitchPorts[name] = plug.Label
		}
	}
	for _, p := range s.Host.RDMAPorts {
		note(p.Name())
	}
	for _, f := range s.Host.Interfaces {
		note(f.Name)
	}
}

// HasBadSwitches reports whether a survey found a cable or a switch to be at fault.
func HasBadSwitches(s view.Survey) bool {
	return slices.ContainsFunc(s.Findings, func(f results.Finding) bool {
		return f.Severity == results.SeverityFail && (f.Code == cabling.BadLink || f.Code == cabling.SilentSwitch)
	})
}

// Unmet returns an error if a device, an interface or the switches were asked for, and cannot be had.
func (r Request) Unmet(s view.Survey) error {
	switch {
	case s.Host.InterfacesError != "":
		return errors.New("the interfaces could not be read: " + s.Host.InterfacesError)
	case r.Device != "" && s.RDMA == nil:
		return errors.New(s.RDMAProblem)
	case r.Network.Interface != "" && s.TCP == nil && !r.Saved:
		return errors.New(s.TCPProblem)
	case s.IsUnread && !HasBadSwitches(s):
		return errors.New("--switches: the subnet could not be read in full; the findings say why")
	}
	return nil
}

func readHost(saved bool, tree string, excluded []string) (results.Host, error) {
	if saved {
		host, err := fabric.ReadTree(tree, excluded)
		if err != nil {
			return host, fmt.Errorf("--sysfs: %w", err)
		}
		return host, nil
	}
	if sys.Supported() != nil {
		return results.Host{}, errors.New("only Linux and Windows hosts can be read; give --sysfs a saved tree")
	}
	return fabric.Inventory(excluded), nil
}

func surveyHost(host results.Host, saved bool, device string, network results.Network) view.Survey {
	s := view.Survey{Host: host, Active: activeFabric(host, nil), Ceilings: ceilings(host)}
	switch tcp, err := fabric.Preferred(host, network.Interface); {
	case err == nil:
		s.TCP = &tcp
	case saved:
		s.TCPProblem = "a saved tree has no IP addresses to choose by"
	default:
		s.TCPProblem = err.Error()
	}
	choices, err := fabric.ChooseRDMA([]results.Host{host}, []string{device}, network)
	if err == nil {
		s.Active = activeFabric(host, &choices[0])
		if !saved {
			choices[0].MTU, err = rdma.Try(choices[0], network)
		}
	}
	pathMTUs := map[string]int{}
	if err != nil {
		s.RDMAProblem = err.Error()
	} else {
		s.RDMA = &choices[0]
		pathMTUs[s.RDMA.Name()] = s.RDMA.MTU
	}
	s.Findings = setup.JudgeAdapters(host, pathMTUs)
	return s
}

func ceilings(host results.Host) map[string]results.Ceiling {
	all := map[string]results.Ceiling{}
	for _, p := range host.RDMAPorts {
		all[p.Name()] = host.Ceiling(p.Name())
	}
	for _, f := range host.Interfaces {
		all[f.Name] = host.Ceiling(f.Name)
	}
	maps.DeleteFunc(all, func(_ string, c results.Ceiling) bool { return c.Mbit() == 0 })
	return all
}

// activeFabric names the kind of the chosen port. Without one it names a fabric that only MPI
// can use, or else plain Ethernet.
func activeFabric(host results.Host, chosen *results.RDMAChoice) string {
	for _, p := range host.RDMAPorts {
		isChosen := chosen != nil && p.Name() == chosen.Name()
		switch {
		case isChosen && p.Kind == results.PortSoftware:
			return "software " + p.Emulates
		case isChosen, chosen == nil && p.State == results.PortActive &&
			slices.Contains([]string{results.PortEFA, results.PortIWARP, results.PortUSNIC}, p.Kind):
			return p.Kind
		}
	}
	for _, f := range host.Interfaces {
		if f.State == results.InterfaceUp && f.Kind != "loopback" && f.Kind != "ipoib" {
			return "Ethernet"
		}
	}
	return ""
}

package health

import (
	"slices"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/judge/health/matrix"
	"github.com/mpibench/mpibench/internal/judge/health/routed"
	"github.com/mpibench/mpibench/internal/judge/health/topology"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// inquiry is all that can be inferred from a result. Both the verdict and the next retests are read from it.
type inquiry struct {
	*matrix.Set
	result    *results.Result
	spec      *spec.Spec
	inventory map[string]results.Host
	site      *cabling.Site
	// rails are the real networks. In each of wholeHosts, a port stands for all of a host's ports at once.
	rails, wholeHosts []*network
	// slowedByLinks holds the readings whose bandwidth is withheld from the judgement of ports.
	slowedByLinks map[*results.Pair]bool
}

// network is one matrix, what is expected of its ports, and what is suspected of them.
type network struct {
	*matrix.Matrix
	layout *topology.Layout
	limits []limits
	// plugs says where each port is plugged in.
	plugs []cabling.Plug
	// inventory has the hosts by name.
	inventory map[string]results.Host
	// routing judges the links between routers. It is nil unless the network is routed.
	routing *routed.Inquiry
	// measured is the matrix before anything that those links account for was withheld.
	measured *matrix.Matrix
	// isWholeHosts is set where each port stands for all of a host's.
	isWholeHosts bool
	// fullMbit is then what the ports of its first host carry when each streams alone, added up.
	fullMbit float64
	// namesPorts is set where a host has several ports, so that messages must say which.
	namesPorts bool
	// isOver is set once the check has run to its end, so that no retest will follow.
	isOver bool

	surveys  []*survey
	suspects []*suspect
	// doubts are the ports and paths that had more than their share of bad readings.
	doubts []*doubt
	// unsteady holds the symptoms that came and went all over the network.
	unsteady []*tally
	// accused marks the ports that cannot serve as partners, in each role.
	accused [2][]bool
}

// measureUp indexes a result, and sets what is expected of each port.
func measureUp(r *results.Result) *inquiry {
	q := &inquiry{Set: matrix.Of(r), result: r, inventory: map[string]results.Host{}}
	q.spec, _ = spec.Parse(r.Specification) // doctor's findings report one that cannot be read
	for _, host := range r.Hosts {
		q.inventory[host.Name] = host
	}
	for _, m := range q.Matrices {
		n := &network{Matrix: m, inventory: q.inventory, namesPorts: len(q.Matrices) > 1, isOver: r.Complete}
		n.setWireRates()
		q.rails = append(q.rails, n)
	}
	setNormals(q)
	for _, n := range q.rails {
		n.allowForPCIe()
		n.limits = limitsOf(q, n)
	}
	return q
}

func inquire(r *results.Result) *inquiry {
	q := measureUp(r)
	q.plugIn()
	q.judgeRoutes()
	for _, n := range q.rails {
		n.layout = topology.Infer(n.Matrix)
		n.layout.SetTraced(n.routing.PeerLeaves())
		n.layout.ScaleLatency(latencyShare(q, n))
	}
	controls := controlsOf(q.rails)
	for _, n := range q.rails {
		n.investigate(railSymptoms, controls)
	}
	q.wholeHosts = wholeHostsOf(q)
	for _, n := range q.wholeHosts {
		n.investigate([]*symptom{&slowTogether}, controls)
	}
	return q
}

func (q *inquiry) networks() []*network { return slices.Concat(q.rails, q.wholeHosts) }

func (q *inquiry) host(name string) results.Host {
	host := q.inventory[name]
	host.Name = name
	return host
}

// investigate finds the suspects of each symptom in turn, and weighs their retests.
func (n *network) investigate(symptoms []*symptom, controls controls) {
	n.accused = [2][]bool{make([]bool, len(n.Ports)), make([]bool, len(n.Ports))}
	explained := explanations{}
	add := func(found []*suspect) {
		for _, s := range found {
			explained.add(s)
			if s.scope == onePort {
				n.accuse(s.port, s.roles...)
			}
		}
		n.suspects = append(n.suspects, found...)
	}
	add(findCorrupters(n))
	for _, sym := range symptoms {
		s := newSurvey(n, sym, explained)
		n.surveys = append(n.surveys, s)
		add(s.suspects())
	}
	for _, s := range n.suspects {
		s.try(controls)
	}
	if !n.Imported && !n.isWholeHosts {
		findIntermittent(n, controls)
	}
}

func (n *network) accuse(port matrix.ID, roles ...matrix.Role) {
	for _, role := range roles {
		n.accused[role][port] = true
	}
}

func (n *network) isAccused(port matrix.ID) bool {
	return n.accused[matrix.Sender][port] || n.accused[matrix.Receiver][port]
}

// isCable reports whether the network joins just two hosts of more, with no switch.
func (n *network) isCable() bool { return n.namesPorts && len(n.Ports) == 2 && len(n.Scan.Hosts) > 2 }

// surveyOf returns the survey of a symptom, which must be one of the network's.
func (n *network) surveyOf(sym *symptom) *survey {
	return n.surveys[slices.IndexFunc(n.surveys, func(s *survey) bool { return s.symptom == sym })]
}

// explanations holds the paths whose trouble already has a suspect, so that later symptoms pass them by.
type explanations map[matrix.Ends]bool

func (e explanations) add(s *suspect) {
	for _, p := range s.paths {
		if s.symptom.explains != nil && !s.symptom.explains(p) {
			continue
		}
		e[p.Ends()] = true
		if !s.symptom.oneWay {
			e[p.Ends().Reversed()] = true
		}
	}
}

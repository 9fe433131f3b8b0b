// Package workload describes how an application computes and communicates. It reads
// a profile, an mpiP or IPM report, a YAML file, or a built-in example.
package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/results"
)

// Origin says how far an input can be trusted.
type Origin string

// The origins.
const (
	Measured Origin = "measured" // by mpibench
	Imported Origin = "imported" // measured by another tool
	Supplied Origin = "supplied" // by the user
	Assumed  Origin = "assumed"
)

// Workload is one job at one size.
type Workload struct {
	Name string
	// Source says where it was read from, and Command how it was run, where that is known.
	Source  string
	Command []string
	Origin  Origin
	// Nodes is zero where the source does not say.
	Ranks, Nodes int
	// Timed is set where the members' MPI time was seen on some network. Otherwise it holds only waiting.
	Timed bool
	// Local is set where the job ran on one host, so that its traffic crossed no network.
	Local bool
	// Unsized says why the traffic is not known. Only a ceiling can be given then.
	Unsized string
	// Members are all the ranks, or a sample that represents them.
	Members []Rank
	Caveats []results.Finding
}

// Rank is what one rank does in the whole job.
type Rank struct {
	// Host is empty unless every rank is a member and its host is known.
	Host         string
	Compute, MPI time.Duration
	// Sent holds messages and collectives, and Received the messages from others.
	Sent, Received []Traffic
	// Replies is the share of Received that the rank waits for with nothing of its own in flight.
	Replies float64
}

// Traffic is messages or collectives of one size, as the probe of that name defines size.
type Traffic struct {
	Op           Op
	Count, Bytes float64
	// AtOnce is how many messages are posted together, and OffNode the share that leaves the node.
	AtOnce, OffNode float64
	// Ranks and Nodes are what a collective spans.
	Ranks, Nodes int
	// Placed is set where OffNode or Nodes is known.
	Placed bool
}

// Wall is the job's run time.
func (w *Workload) Wall() time.Duration {
	var wall time.Duration
	for _, r := range w.Members {
		wall = max(wall, r.Compute+r.MPI)
	}
	return wall
}

// RanksPerNode rounds up. Nodes must be known.
func (w *Workload) RanksPerNode() int { return (w.Ranks + w.Nodes - 1) / w.Nodes }

// Place spreads the ranks of a job that ran on one host, or on an unknown number, over so many
// nodes. With zero, a job from one host gets a node for each rank.
func (w *Workload) Place(nodes int) error {
	switch {
	case w.Nodes > 1 && nodes != 0 && nodes != w.Nodes:
		return fmt.Errorf("%s ran on %d nodes, and says nothing about %d; profile it on %d, or leave out --nodes",
			w.Source, w.Nodes, nodes, nodes)
	case w.Nodes > 1:
		return nil
	case nodes > w.Ranks || nodes == 1 || nodes < 0:
		return fmt.Errorf("--nodes must be from 2 to %d, the ranks of %s", w.Ranks, w.Source)
	case w.Nodes == 1 && nodes == 0 && w.Unsized != "":
		w.warn("one-host", w.Name+" ran on one host, so this ceiling holds only for one node, where no network helps.",
			"Profile it on the nodes that you would use.")
		return nil
	case w.Nodes == 0 && nodes == 0:
		w.Unsized = cmp.Or(w.Unsized, "it does not say on how many nodes the job ran, which --nodes would supply")
		return nil
	}
	w.Local = w.Nodes == 1
	w.Nodes = cmp.Or(nodes, w.Ranks)
	if w.Local {
		w.warn("one-host", fmt.Sprintf("%s ran on one host, so none of its traffic crossed a network. "+
			"Its %d ranks are assumed to spread over %d nodes.", w.Name, w.Ranks, w.Nodes),
			"Profile it on the nodes that you would use, or give their number to --nodes.")
	}
	for i := range w.Members {
		r := &w.Members[i]
		r.Host, r.Sent, r.Received = "", unplaced(r.Sent), unplaced(r.Received)
	}
	return nil
}

func unplaced(traffic []Traffic) []Traffic {
	traffic = slices.Clone(traffic)
	for i := range traffic {
		traffic[i].Placed = false
	}
	return traffic
}

func (w *Workload) warn(code, message, advice string) {
	w.Caveats = append(w.Caveats, results.Finding{
		Severity: results.SeverityWarn, Code: code, Hosts: []string{}, Message: message, Advice: advice,
	})
}

// warnUnsized names the calls that moved data of unknown size.
func (w *Workload) warnUnsized(calls []string) {
	if len(calls) > 0 {
		names := strings.Join(slices.Compact(slices.Sorted(slices.Values(calls))), ", ")
		w.warn("unsized-calls", fmt.Sprintf("%s has no sizes for %s, so their time counts as waiting.", w.Source, names),
			"The range allows for a faster network removing that time, but not for a slower one adding to it.")
	}
}

// replies is the share of received messages that blocking calls take at both ends. A ping-pong
// pays for both directions in turn, where an exchange pays once.
func replies(calls map[string]float64, received []Traffic) float64 {
	var messages float64
	for _, t := range received {
		messages += t.Count
	}
	return min(calls["recv"], calls["send"]+calls["ssend"]+calls["rsend"], messages) / max(messages, 1)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

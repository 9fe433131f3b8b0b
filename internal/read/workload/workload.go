// Package workload describes how an application computes and communicates. It reads
// a profile, an mpiP or IPM report, a YAML file, or a built-in example.
package workload

import (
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
	// Carrier is tcp or rdma where the profile shows what carried the traffic between all hosts.
	// LineMbit is the slowest of their ports' rates, or zero.
	Carrier  results.Path
	LineMbit int
	// Projected is set where the times were scaled from a run on fewer ranks.
	Projected bool
	// Members are all the ranks, or a sample that represents them.
	Members []Rank
	Caveats []results.Finding

	// CPUsKnown is set where the source says what CPUs the ranks had.
	CPUsKnown bool
}

// Rank is what one rank does in the whole job.
type Rank struct {
	// Host is empty unless every rank is a member and its host is known.
	Host         string
	Compute, MPI time.Duration
	// Queued is how much of those times may have gone on waiting for a CPU. It is zero unless the run was crowded.
	Queued time.Duration
	// Sent holds messages and collectives, and Received the messages from others.
	Sent, Received []Traffic
	// Replies is the share of Received that the rank waits for with nothing of its own in flight.
	Replies float64
	// Peers divides the messages in Sent by their receiver, and Rounds counts the sets that were posted together.
	// Peers is empty unless every rank is a member, in order.
	Peers  []Peer
	Rounds float64
}

// Peer totals the messages that a rank sent to one other.
type Peer struct {
	Rank         int
	Count, Bytes float64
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

func (w *Workload) warn(code, message, advice string) {
	w.Caveats = append(w.Caveats, results.Finding{
		Severity: results.SeverityWarn, Code: code, Hosts: []string{}, Message: message, Advice: advice,
	})
}

// replies is the share of received messages that blocking calls take at both ends. A ping-pong
// pays for both directions in turn, where an exchange pays once.
func replies(calls map[string]float64, received []Traffic) float64 {
	messages := messageCount(received)
	return min(calls["recv"], calls["send"]+calls["ssend"]+calls["rsend"], messages) / max(messages, 1)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

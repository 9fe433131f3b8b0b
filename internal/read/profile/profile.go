// Package profile defines the saved profile of an MPI program, and reads and writes it.
package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mpibench/mpibench/results"
)

const (
	formatVersion = 1
	kind          = "profile"
)

// Profile is one run of a program, from the end of MPI_Init to the start of MPI_Finalize.
type Profile struct {
	FormatVersion int    `json:"format_version"`
	Kind          string `json:"kind"`
	// Complete is set where the command succeeded and every rank left its part. Otherwise StopReason says why.
	Complete   bool         `json:"complete"`
	StopReason string       `json:"stop_reason,omitempty"`
	Tool       results.Tool `json:"tool"`
	Started    time.Time    `json:"started_utc,omitzero"`
	Finished   time.Time    `json:"finished_utc,omitzero"`
	Command    []string     `json:"command"`
	ExitStatus int          `json:"exit_status"`
	Program    string       `json:"program,omitempty"`
	Library    string       `json:"mpi_library,omitempty"`
	// WorldSize counts the job's ranks, and Ranks holds those that left a profile.
	WorldSize int               `json:"world_size,omitempty"`
	Warnings  []results.Finding `json:"warnings,omitempty"`
	Ranks     []Rank            `json:"ranks"`
	// Networks has an entry for each host whose counters show what carried its ranks' messages to other hosts.
	Networks []Network `json:"networks,omitempty"`
	Timeline *Timeline `json:"timeline,omitempty"`
}

// Network is the port that carried most of a host's traffic.
type Network struct {
	Host string `json:"host"`
	// Path is tcp or rdma, and Device an interface or an RDMA port as NAME:PORT.
	Path   results.Path `json:"path"`
	Device string       `json:"device"`
	// RateMbit is its line rate, where it has a wire of its own.
	RateMbit int `json:"line_rate_mbit_per_s,omitempty"`
}

// Rank is what one process did.
type Rank struct {
	Rank int           `json:"rank"`
	Host string        `json:"host"`
	Wall time.Duration `json:"wall_ns"`
	// MPI is the time in Calls. Where several threads were in MPI at once, it is capped at Wall.
	MPI time.Duration `json:"mpi_ns"`
	// CPU is the time that its threads ran for, and Queued the time for which its main thread was ready to run and
	// had no CPU. CPUs are those that it was allowed. A profile of the first release has none of the three.
	CPU    time.Duration `json:"cpu_ns,omitempty"`
	Queued time.Duration `json:"queued_ns,omitempty"`
	CPUs   []int         `json:"cpus,omitempty"`
	// Threads counts those that called MPI.
	Threads int `json:"threads"`
	// Rounds counts the sets of messages that were posted together, with no wait between them.
	Rounds int64  `json:"rounds"`
	Calls  []Call `json:"calls"`
	// Sent holds this rank's messages and collectives, and Received the messages that others sent it.
	Sent     []Traffic `json:"sent"`
	Received []Traffic `json:"received"`
	// Peers divides the messages in Sent by their receiver. Collectives are not among them.
	Peers []Peer `json:"peers,omitempty"`
	// Unsized names the functions that moved data of a size that is not in Sent. It is nil in a profile of the
	// first release, which did not say.
	Unsized []string `json:"unsized_calls,omitzero"`
}

// Peer totals the messages that a rank sent to one other.
type Peer struct {
	Rank  int   `json:"rank"`
	Count int64 `json:"count"`
	Bytes int64 `json:"total_bytes"`
}

// Call totals one MPI function.
type Call struct {
	Name  string        `json:"name"`
	Count int64         `json:"count"`
	Time  time.Duration `json:"time_ns"`
}

// Traffic totals the messages or collectives of one function whose sizes lie within a factor of two.
type Traffic struct {
	// Call is the sender's function.
	Call  string `json:"call"`
	Count int64  `json:"count"`
	Bytes int64  `json:"total_bytes"`
	// Ranks is the size of the communicator. Hosts is how many it spans, for a collective.
	Ranks   int  `json:"communicator_ranks"`
	Hosts   int  `json:"communicator_hosts,omitempty"`
	OffHost bool `json:"off_host"`
}

func (t Traffic) impossible() bool {
	return t.Count < 1 || t.Bytes < 0 || t.Ranks < 1 || t.Hosts < 0 || t.Hosts > t.Ranks
}

// Hosts counts the hosts of the ranks that left a profile.
func (p *Profile) Hosts() int {
	hosts := map[string]bool{}
	for _, r := range p.Ranks {
		hosts[r.Host] = true
	}
	return len(hosts)
}

// Write writes the profile as JSON, in the current format version.
func (p *Profile) Write(w io.Writer) error {
	saved := *p
	saved.FormatVersion, saved.Kind = formatVersion, kind
	if saved.Ranks == nil {
		saved.Ranks = []Rank{}
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(&saved)
}

// Parse reads a profile of this or any earlier format version.
func Parse(data []byte) (*Profile, error) {
	var header struct {
		FormatVersion int    `json:"format_version"`
		Kind          string `json:"kind"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("the profile is cut off or damaged: %w; copy the file again", err)
	}
	switch {
	case header.FormatVersion < 1 || header.Kind == "":
		return nil, errors.New("not an mpibench profile: it has no format_version or kind")
	case header.Kind != kind:
		return nil, fmt.Errorf("this is a result of kind %q, not an application's profile; "+
			"make one with 'mpibench profile', and give a network's result to --standard or --rdma", header.Kind)
	case header.FormatVersion > formatVersion:
		return nil, fmt.Errorf("saved in format version %d, and this mpibench reads up to %d; use a newer mpibench",
			header.FormatVersion, formatVersion)
	}
	p := new(Profile)
	if err := json.Unmarshal(data, p); err != nil {
		return nil, fmt.Errorf("the profile is damaged: %w", err)
	}
	return p, p.validate()
}

// validate refuses what no run can have written.
func (p *Profile) validate() error {
	if p.Complete && (p.WorldSize < 1 || len(p.Ranks) != p.WorldSize) {
		return fmt.Errorf("the profile is damaged: it holds %d of %d ranks", len(p.Ranks), p.WorldSize)
	}
	for _, r := range p.Ranks {
		badTime := r.Wall <= 0 || r.MPI < 0 || r.MPI > r.Wall
		if badTime || r.Rounds < 0 || slices.ContainsFunc(slices.Concat(r.Sent, r.Received), Traffic.impossible) {
			return fmt.Errorf("the profile is damaged: rank %d holds an impossible time, count or size", r.Rank)
		}
	}
	return nil
}

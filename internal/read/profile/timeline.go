package profile

import "time"

// TimelineFile is the name of the timeline itself, beside the profile.
const TimelineFile = "timeline.json"

// Timeline sums up that file.
type Timeline struct {
	// Span is the time that it covers.
	Span  time.Duration `json:"span_ns"`
	Calls int64         `json:"calls"`
	// CutCalls counts those that there was no room for. The first rank ran out of room at FirstCut.
	CutCalls int64         `json:"cut_calls,omitempty"`
	FirstCut time.Duration `json:"first_cut_ns,omitempty"`
	// Arrows counts the messages that are drawn. BackwardArrows were left out, since no correction of the clocks
	// let them arrive after they were sent.
	Arrows         int `json:"arrows"`
	BackwardArrows int `json:"backward_arrows,omitempty"`
	// Clocks counts those that the ranks read. LargestOffset is the most by which one was corrected, and
	// Uncertainty the most by which one may still differ from rank 0's.
	Clocks        int           `json:"clocks"`
	LargestOffset time.Duration `json:"largest_clock_offset_ns"`
	Uncertainty   time.Duration `json:"clock_uncertainty_ns"`
	// Awaited has the ranks that others waited for, the longest wait first.
	Awaited []Awaited `json:"awaited_ranks"`
	Lanes   []Lane    `json:"lanes"`
}

// Awaited is the time that all other ranks spent waiting in MPI for one rank, while it was outside MPI.
type Awaited struct {
	Rank int           `json:"rank"`
	Time time.Duration `json:"waited_for_ns"`
}

// LaneSteps is how many steps the span is divided into.
const LaneSteps = 280

// Lane divides the time of some consecutive ranks, in equal steps of the span. It ends where the first of them does.
type Lane struct {
	FirstRank int `json:"first_rank"`
	Ranks     int `json:"ranks"`
	// MPI is the percentage of each step that was spent in MPI, and Waiting the part of it spent on a late rank.
	MPI     []uint8 `json:"mpi_percent_base64"`
	Waiting []uint8 `json:"waiting_percent_base64"`
}

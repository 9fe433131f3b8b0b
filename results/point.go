package results

import "time"

// Unit is what a point's figure counts.
type Unit string

// The units. MB is 10^6 bytes.
const (
	Microseconds      Unit = "us"
	MBPerSecond       Unit = "MB/s"
	MessagesPerSecond Unit = "msg/s"
)

// HigherIsBetter reports whether the unit is a rate, not a time.
func (u Unit) HigherIsBetter() bool { return u != Microseconds }

// Status says whether a point has a figure.
type Status string

// The statuses of a point.
const (
	StatusOK      Status = "ok"
	StatusSkipped Status = "skipped"
)

// Statistic is the definition of a launch's figure. Figures compare only if theirs agree.
type Statistic string

// StatisticMean is that of a run: the mean over iterations. A collective also takes the mean over its ranks,
// and pairs take their slowest sender. Other tools may have other statistics.
const StatisticMean Statistic = "mean"

// Series is what the points of one curve have in common. A count of zero is unknown.
type Series struct {
	Probe string `json:"probe"`
	Path  Path   `json:"path"`
	// Ranks and Hosts count those that take part.
	Ranks     int       `json:"ranks,omitempty"`
	Hosts     int       `json:"hosts,omitempty"`
	Streams   int       `json:"streams,omitempty"`
	Wait      Wait      `json:"wait,omitempty"`
	Unit      Unit      `json:"unit"`
	Statistic Statistic `json:"statistic"`
	// Memory is "host" or "gpu".
	Memory  string  `json:"memory"`
	Buffers Buffers `json:"buffers,omitzero"`
	// Variant names the conditions that set an imported curve apart from the others of its test in the same result,
	// such as "device mlx5_2, MTU 1024".
	Variant string `json:"variant,omitempty"`
}

// Point is one probe on one path at one size, over all launches.
type Point struct {
	Series
	Size   int    `json:"size_bytes"`
	Status Status `json:"status"`
	// Reason says why the point was skipped.
	Reason    string `json:"reason,omitempty"`
	Origin    Origin `json:"origin"`
	Algorithm string `json:"algorithm,omitempty"`
	Window    int    `json:"window,omitempty"`
	Datatype  string `json:"datatype,omitempty"`
	// Conditions are what another tool's output says of how it ran, by name. The points of a curve may share the map.
	Conditions map[string]string `json:"conditions,omitempty"`
	// Messages is how many messages the figure counts in one iteration: 2 for a ping-pong,
	// every window for a stream, and 1 for a collective.
	Messages int `json:"messages,omitempty"`
	// BusFactor is set by a probe that states its own. See [Point.BusBandwidth].
	BusFactor float64 `json:"bus_factor,omitempty"`
	// Participants lists the ranks that took part, where not all did.
	Participants []int    `json:"participants,omitempty"`
	Carrier      Carrier  `json:"carrier,omitzero"`
	Samples      []Sample `json:"samples,omitempty"`
}

// Origin says where a figure came from.
type Origin struct {
	// Tool is "mpibench" for a figure that was measured here.
	Tool    string `json:"tool"`
	Version string `json:"version,omitempty"`
	// Test and File are the other tool's name for the test, and its output.
	Test string `json:"test,omitempty"`
	File string `json:"file,omitempty"`
}

// Carrier is the network that really carried a point. It is empty where that could not be told.
type Carrier struct {
	// Network is shm, tcp, udp or rdma.
	Network Path `json:"network,omitempty"`
	// Device is an interface, or an RDMA port as NAME:PORT.
	Device string `json:"device,omitempty"`
	// Software is set for emulated RDMA. Every display of the figure must say so.
	Software     bool `json:"software,omitempty"`
	LineRateMbit int  `json:"line_rate_mbit_per_s,omitempty"`
}

// Sample is the timed work of one launch.
type Sample struct {
	Launch     int   `json:"launch"`
	Iterations int64 `json:"iterations,omitempty"`
	// Elapsed is the time for all iterations. For a collective it is the mean over ranks, and for pairs the slowest's.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
	// MeanElapsed is the mean of the senders' times, where there were several pairs. See [StatisticMeanOverPairs].
	MeanElapsed time.Duration `json:"mean_elapsed_ns,omitempty"`
	// Reported stands in for Iterations and Elapsed where another tool gave only the figure,
	// in the point's unit.
	Reported float64  `json:"reported_value,omitempty"`
	Slowest  *Slowest `json:"slowest,omitempty"`
	// Overlap is set for a non-blocking collective.
	Overlap *Overlap `json:"overlap,omitempty"`
	// CPU is the processor time of all ranks together. A rank that polls uses all of its time.
	CPU time.Duration `json:"cpu_ns,omitempty"`
	// CacheLineNanoseconds is as for a launch, just before and after this sample.
	CacheLineNanoseconds float64 `json:"cache_line_ns,omitempty"`
	// CPUsMoved is set where that time was on one level before the sample, and on another after it.
	CPUsMoved bool `json:"cpus_moved,omitempty"`
	// TypicalRatio is the time of a typical iteration over the mean time, so stalls take it below 1. The timed work
	// is clocked in slices, and the typical one is the interquartile mean of those with no rank preempted.
	TypicalRatio float64 `json:"typical_ratio,omitempty"`
	// PreemptedShare is the share of those slices in which other work took the CPU of a rank that polls.
	PreemptedShare float64 `json:"preempted_share,omitempty"`
	// Protocol is how the transport moved these messages, where it has a choice.
	Protocol string `json:"protocol,omitempty"`
	// Tail holds whole round trips, each timed alone in a separate pass.
	Tail Histogram `json:"tail,omitempty"`
}

// Slowest is the rank that spent longest in a collective.
type Slowest struct {
	Rank         *int    `json:"rank,omitempty"`
	Microseconds float64 `json:"time_us"`
}

package results

// Scan is what check set out to measure.
type Scan struct {
	Hosts []string `json:"hosts"`
}

// Pair is one measurement from one host to another.
type Pair struct {
	From string `json:"from"`
	To   string `json:"to"`
	Path Path   `json:"path,omitempty"`
	// Round numbers the sets of pairs that ran together, and AtOnce counts the pairs in this one.
	Round  int  `json:"round"`
	AtOnce int  `json:"at_once,omitempty"`
	Retest bool `json:"retest,omitempty"`
	// Error says why the pair could not be measured.
	Error               string  `json:"error,omitempty"`
	LatencyMicroseconds float64 `json:"latency_us,omitempty"`
	BandwidthMBPerS     float64 `json:"bandwidth_mb_per_s,omitempty"`
}

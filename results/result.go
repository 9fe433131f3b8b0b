// Package results is the saved run: its types, its statistics and its versioned file.
//
// A value that is not known is nil, or left at zero where zero is impossible.
// Either way it is absent from the file.
package results

import "time"

// Kind says which command made a result.
type Kind string

// The kinds of result.
const (
	KindRun    Kind = "run"
	KindImport Kind = "import"
	KindCheck  Kind = "check"
	KindDoctor Kind = "doctor"
)

// Result is all that one command measured or imported.
type Result struct {
	FormatVersion int  `json:"format_version"`
	Kind          Kind `json:"kind"`
	// Complete is false until all planned work has ended. StopReason says what cut it short.
	Complete   bool              `json:"complete"`
	StopReason string            `json:"stop_reason,omitempty"`
	Tool       Tool              `json:"tool"`
	Started    time.Time         `json:"started_utc,omitzero"`
	Finished   time.Time         `json:"finished_utc,omitzero"`
	Labels     map[string]string `json:"labels,omitempty"`
	// Command is the command line of a check.
	Command []string `json:"command,omitempty"`
	Plan    *Plan    `json:"plan,omitempty"`
	// Interleaving is the same in two runs whose launches took turns, and is empty in any other.
	Interleaving string `json:"interleaving,omitempty"`
	// Looks is the most times that a run which stops once it is settled could have been judged on its way.
	Looks int `json:"looks,omitempty"`
	// Warnings qualify the figures, and say what was not measured.
	Warnings []Finding `json:"warnings,omitempty"`
	Hosts    []Host    `json:"hosts,omitempty"`
	Launches []Launch  `json:"launches,omitempty"`
	Points   []Point   `json:"points,omitempty"`
	// Pods is set where the ranks ran on Kubernetes.
	Pods *Pods `json:"pods,omitempty"`
	// Doctor is what doctor saw of the hosts together.
	Doctor *Doctor `json:"doctor,omitempty"`
	// Scan and Pairs are what check planned and measured.
	Scan  *Scan  `json:"scan,omitempty"`
	Pairs []Pair `json:"pairs,omitempty"`
	// Matrix holds more pairs, in a result that has just been imported.
	Matrix *Matrix `json:"-"`
	// Specification is what the hosts are judged against, if the user gave one.
	Specification *Specification `json:"specification,omitempty"`

	// Name is what reports call this result, and Location is its path as the user gave it. Neither is saved.
	Name, Location string `json:"-"`
}

// Tool identifies the build that wrote a result.
type Tool struct {
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
}

// Warn adds a warning, unless the same one is there already.
func (r *Result) Warn(warning Finding) {
	for _, w := range r.Warnings {
		if w.Code == warning.Code && w.Message == warning.Message {
			return
		}
	}
	r.Warnings = append(r.Warnings, warning)
}

package results

// Severity ranks a finding.
type Severity string

// The severities, worst first.
const (
	SeverityFail Severity = "fail"
	SeverityWarn Severity = "warn"
	SeverityInfo Severity = "info"
)

// Finding is something that the user should know: what was seen, and the next step.
type Finding struct {
	Severity Severity `json:"severity"`
	// Code is stable, for scripts. Message is not.
	Code  string   `json:"code"`
	Hosts []string `json:"hosts"`
	// Ports are those that the finding is about, as HOST:PORT. It is absent where that is whole hosts.
	Ports   []string `json:"ports,omitempty"`
	Message string   `json:"message"`
	Advice  string   `json:"advice"`
}

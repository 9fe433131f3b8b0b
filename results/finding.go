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
	Code    string   `json:"code"`
	Hosts   []string `json:"hosts"`
	Message string   `json:"message"`
	Advice  string   `json:"advice"`
}

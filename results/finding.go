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
	Ports []string `json:"ports,omitempty"`
	// Links are the cables in the network that the finding is about, where they could be named.
	Links   []Link `json:"links,omitempty"`
	Message string `json:"message"`
	Advice  string `json:"advice"`
}

// Link is one cable.
type Link struct {
	Ends [2]LinkEnd `json:"ends"`
}

// LinkEnd is the port of a switch or a host that a cable is plugged into. What is not known is absent.
type LinkEnd struct {
	// Label is SWITCH:PORT where both are known, and else the name or the address.
	Label string `json:"label"`
	// Address is the port's IP address, or on InfiniBand the GUID of its switch or adapter.
	Address string `json:"address,omitempty"`
	Name    string `json:"name,omitempty"`
	Port    string `json:"port,omitempty"`
}

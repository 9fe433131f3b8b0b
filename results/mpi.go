package results

// MPI identifies the library that a launch measured.
type MPI struct {
	Library string `json:"library"`
	Version string `json:"version,omitempty"`
	// Variables are those of the environment that tune the library.
	Variables map[string]string `json:"variables,omitempty"`
}

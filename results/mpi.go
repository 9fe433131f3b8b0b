package results

// MPI identifies the library that a launch measured.
type MPI struct {
	Library string `json:"library"`
	Version string `json:"version,omitempty"`
	// Dependencies holds the versions of "UCX" and "libfabric", if rank 0 had them loaded once MPI had started.
	// It is empty if it had neither, and nil where that was not recorded.
	Dependencies map[string]string `json:"dependencies,omitzero"`
	// NoWindow is the library's reason for refusing a window, where one-sided probes were asked for.
	NoWindow string `json:"no_window,omitempty"`
	// Variables are those of the environment that tune the library.
	Variables map[string]string `json:"variables,omitempty"`
}

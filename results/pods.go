package results

// Pods describes the Kubernetes pods that the ranks ran in. The result's hosts are then the names of nodes.
type Pods struct {
	// Context is kubectl's context, if the user named one.
	Context string `json:"context,omitempty"`
	Image   string `json:"image"`
	// HostNetwork is set if the pods had their nodes' network, in place of the pod network.
	HostNetwork bool `json:"host_network"`
	// CPULimit is how many CPUs' time each pod could use. It is 0 for no limit.
	CPULimit float64 `json:"limit_cpus,omitempty"`
}

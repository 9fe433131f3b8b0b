package results

// RDMASettings are how a user tuned the rdma path. Those that are left out are chosen on each host.
type RDMASettings struct {
	// QueuePairs is how many one thread uses for each peer.
	QueuePairs int  `json:"queue_pairs,omitempty"`
	Inline     *int `json:"inline_bytes,omitempty"`
	MTU        int  `json:"mtu_bytes,omitempty"`
	// PKey names an InfiniBand partition. Its membership bit is ignored.
	PKey            int   `json:"pkey,omitempty"`
	FlowLabel       int   `json:"flow_label,omitempty"`
	RelaxedOrdering *bool `json:"relaxed_ordering,omitempty"`
	// ConnectionManager has RoCE connect through rdma_cm, as iWARP always does.
	ConnectionManager bool `json:"rdma_cm,omitempty"`
	// ZeroTrafficClass is set where a Network's TrafficClass of 0 was asked for, and so is not the default.
	ZeroTrafficClass bool `json:"zero_traffic_class,omitempty"`
}

// RDMATuning is what a rank's connections really used. It is empty where that was not recorded.
type RDMATuning struct {
	// QueuePairs is how many one thread had for each peer.
	QueuePairs      int  `json:"queue_pairs"`
	Inline          int  `json:"inline_bytes"`
	ServiceLevel    int  `json:"service_level"`
	TrafficClass    int  `json:"traffic_class"`
	FlowLabel       int  `json:"flow_label"`
	RelaxedOrdering bool `json:"relaxed_ordering"`
	// Atomics is set if the adapter has fetch-and-add and compare-and-swap.
	Atomics bool `json:"atomics"`
	// OrderedWrites is set if a peer could write to this rank so that the last byte landed last.
	OrderedWrites bool `json:"ordered_writes"`
	// ConnectionManager is set if they were made through rdma_cm.
	ConnectionManager bool `json:"rdma_cm,omitempty"`
}

package job

import "github.com/mpibench/mpibench/internal/cluster"

// These are package cluster's names, for callers that have yet to import it.
type (
	Cluster   = cluster.Cluster
	Node      = cluster.Node
	HostError = cluster.HostError
)

// Each is cluster.Each.
var Each = cluster.Each

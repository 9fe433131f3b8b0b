// Package job runs one launch on a cluster: it places the ranks, connects them, times points, and watches for stalls.
//
// Each rank is a fresh worker, started by its host's agent. Workers have no deadline of their own:
// the coordinator watches them through the agents' heartbeats.
package job

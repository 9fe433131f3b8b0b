// Package cluster starts an agent on each host, and runs tasks in the agents. It knows no probe and no path.
//
//	coordinator ── one stream each ── agent ── child, child, ...
//	(Cluster, Node)                   (one for each host, or for each rank under a launcher)
//
// Agents last for a whole command. Heartbeats go both ways, so that each end notices when the other is gone, and
// an agent's heartbeat carries the vital signs of its children. Each process ends when the one above it does.
package cluster

// Package job runs measurements on hosts.
//
//	coordinator ── one stream each ── agent ── worker, worker, ...
//	(Cluster, Launch)                 (one for each host, or for each rank under an MPI launcher)
//
// Agents last for a whole command. They carry calls and heartbeats, and start fresh workers for each launch.
// Workers time, and have no deadline of their own: the coordinator watches them through their agents.
// Each process ends when the one above it does.
package job

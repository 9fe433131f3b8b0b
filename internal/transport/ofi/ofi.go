// Package ofi moves bytes over reliable-datagram endpoints, through a libfabric that it opens at run time.
//
// Each message is a tagged send, as in an MPI library, and a short one is injected.
// The provider does the rest: it connects, orders, and chooses between eager and rendezvous protocols.
// Operations that it has no room for wait in a backlog, in the order that they were posted.
package ofi

package results

// Flow is the ports that a pair's packets carried on a routed network, and the routes that they took.
// Routers choose among equal-cost paths by the ports and the protocol, so each kind of packet has a route of its own.
// A route is absent where its ports could not be chosen, or it was not traced.
type Flow struct {
	// Stream is the route of the data whose bandwidth was timed, and Replies that of its acknowledgements.
	Stream  *Route `json:"stream,omitempty"`
	Replies *Route `json:"replies,omitempty"`
	// Datagrams is the route of those that measured loss and path MTU.
	Datagrams *Route `json:"datagrams,omitempty"`
}

// Route is the routers that packets with certain TCP or UDP ports pass.
type Route struct {
	SourcePort      uint16 `json:"source_port"`
	DestinationPort uint16 `json:"destination_port"`
	// Hops has the address with which each router answered, or "" where it did not.
	// The first is also "" once another route from the same port has shown it.
	Hops []string `json:"hops,omitempty"`
	// Arrived is set if the trace reached the other host, so that Hops has a place for every router.
	Arrived bool `json:"arrived,omitempty"`
	// Changed is set if the same ports took another route when they were traced again.
	Changed bool `json:"changed,omitempty"`
}

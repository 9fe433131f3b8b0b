package cluster

import (
	"fmt"
	"strings"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/cluster/traffic"
)

// Binding is a place on an IP network for a host's sockets.
type Binding struct {
	fabric.Endpoint
	// Device is the interface that sockets are bound to. Without one the routes decide, as they do for an application.
	Device string
}

// Bind returns the binding that keeps sockets to an endpoint's own interface. An interface that leads nowhere
// is left unbound: a host that routes between several ports keeps its address on such a one.
func (n *Node) Bind(e fabric.Endpoint) Binding {
	for _, iface := range n.Inventory.Interfaces {
		if iface.Name == e.Interface && (iface.Kind == "loopback" || iface.Kind == "dummy") {
			return Binding{Endpoint: e}
		}
	}
	return Binding{Endpoint: e, Device: e.Interface}
}

// Binding binds a node's endpoint only if --interface names its interface.
func (c *Cluster) Binding(n *Node, e fabric.Endpoint) Binding {
	if e.Interface == c.Network.Interface {
		return n.Bind(e)
	}
	return Binding{Endpoint: e}
}

// DetourError says that traffic did not, or may not, take an interface that was asked for.
// The cause lies in the hosts' settings, so it is no evidence about the port or its cable.
type DetourError struct {
	Err    error
	Advice string
}

func (e *DetourError) Error() string {
	return fmt.Sprintf("%v. %s", e.Err, strings.TrimSuffix(e.Advice, "."))
}
func (e *DetourError) Unwrap() error { return e.Err }

// SuspectDetour adds the likely cause to a failure to connect. A bound socket refuses what arrives through
// another interface, which happens where that one is in the same subnet and answers ARP first.
func SuspectDetour(err error, nodes []*Node, bindings []Binding) error {
	for i, b := range bindings {
		if advice := traffic.SharedSubnetAdvice(nodes[i].Inventory, b.Device); advice != "" {
			return &DetourError{err, advice}
		}
	}
	return err
}

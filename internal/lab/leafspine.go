package lab

import (
	"cmp"
	"fmt"
	"os/exec"
	"strconv"
	"testing"
)

// LeafSpine is the routed network that the script leaf-spine makes of a cluster. Hosts fill leaf1, leaf2... in order.
// Each switch is a namespace of that name, whose ports are named after their far ends.
type LeafSpine struct {
	Leaves, Spines int
	// Pods, if it is 2 or more, shares the leaves among pods that each have so many Spines, under a third tier.
	Pods int
	// Rate limits each cable between switches both ways, as in "200mbit".
	Rate string
	// LLDP runs lldpd on the hosts and the switches.
	LLDP bool
}

// Command returns the command that builds the network, on the login host of a fresh cluster.
func (n LeafSpine) Command() *exec.Cmd {
	args := []string{
		Source("internal/lab/leaf-spine"), "-l", strconv.Itoa(n.Leaves), "-s", strconv.Itoa(n.Spines),
		"-p", strconv.Itoa(cmp.Or(n.Pods, 1)), "-r", n.Rate,
	}
	if n.LLDP {
		args = append(args, "-L")
	}
	return exec.Command("bash", args...)
}

// InLeafSpine is InCluster, for a cluster whose hosts are joined by a routed network.
func InLeafSpine(t *testing.T, c Cluster, n LeafSpine) bool {
	t.Helper()
	if n.LLDP {
		Need(t, "/usr/sbin/lldpd", "/usr/sbin/lldpcli")
	}
	if !InCluster(t, c) {
		return false
	}
	if output, err := n.Command().CombinedOutput(); err != nil {
		t.Fatalf("leaf-spine: %v\n%s", err, output)
	}
	return true
}

// SpineCable returns the addresses of the cable between a leaf and a spine, which count from 1: first the leaf's.
func SpineCable(leaf, spine int) [2]string {
	return [2]string{fmt.Sprintf("198.19.%d.%d", spine, 2*leaf), fmt.Sprintf("198.19.%d.%d", spine, 2*leaf+1)}
}

//go:build linux && cgo

package rdma

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/transport/rdma/verbs"
	"github.com/mpibench/mpibench/results"
)

// A device cannot be asked whether it honours the inline flag, and some accept it and read the buffer later.
// So these lists name the kernel's drivers, by how their names begin.
var (
	copiesInline  = []string{"mlx4", "mlx5", "bnxt", "ice", "i40e", "irdma", "hns", "rdma_rxe", "siw"}
	ignoresInline = []string{"mana", "hfi1", "ib_qib", "vmw_pvrdma"}
)

// inlineSizes are tried in turn, since a device cannot be asked for its limit either. The first is
// perftest's, and fills a 256-byte request on ConnectX.
var inlineSizes = []int{220, 96, 48, 32, 0}

func (e *endpoint) driverIsOneOf(drivers []string) bool {
	return slices.ContainsFunc(drivers, func(name string) bool { return strings.HasPrefix(e.choice.Driver, name) })
}

// newQueuePair makes a queue pair with the inline size that was asked for, or else the best that is safe.
func (e *endpoint) newQueuePair(completions verbs.CompletionQueue) (*verbs.QueuePair, error) {
	sizes, asked := []int{0}, e.network.RDMA.Inline
	switch {
	case len(e.links) > 0:
		sizes = []int{e.links[0].qp.MaxInline}
	case asked != nil && !e.driverIsOneOf(ignoresInline):
		smaller := slices.DeleteFunc(slices.Clone(inlineSizes), func(size int) bool { return size >= *asked })
		sizes = append([]int{*asked}, smaller...)
	case e.driverIsOneOf(copiesInline):
		sizes = inlineSizes
	}
	qp, err := e.device.NewQueuePair(verbs.QueuePairConfig{
		Completions: completions, SendDepth: e.sendQueueDepth(), ReceiveDepth: slots, InlineSizes: sizes,
		Port: uint8(e.choice.Port), PKeyIndex: uint16(e.choice.PKeyIndex),
	})
	if err == nil && asked != nil && qp.MaxInline < *asked {
		return nil, fmt.Errorf("the adapter does not send %d bytes inline: use --inline %d, or leave the flag out",
			*asked, qp.MaxInline)
	}
	return qp, err
}

// trafficClass returns the class that was asked for, or else the one that UCX would use, as most MPI libraries do.
func (e *endpoint) trafficClass() int {
	const usualOnRoCEv2 = 106 // DSCP 26, with ECN
	if e.network.TrafficClass != 0 || e.network.RDMA.ZeroTrafficClass {
		return e.network.TrafficClass
	}
	if class, err := strconv.ParseUint(os.Getenv("UCX_IB_TRAFFIC_CLASS"), 10, 8); err == nil {
		return int(class)
	}
	if e.choice.GIDType != "RoCE v2" {
		return 0
	}
	// Only NVIDIA's own drivers have this file.
	text, _ := os.ReadFile(fmt.Sprintf("/sys/class/infiniband/%s/tc/%d/traffic_class", e.choice.Device, e.choice.Port))
	var class uint8
	if _, err := fmt.Sscanf(string(text), "Global tclass=%d", &class); err == nil {
		return int(class)
	}
	return usualOnRoCEv2
}

// limitMTU lowers the port's MTU to the one that was asked for.
func (e *endpoint) limitMTU() error {
	asked := e.network.RDMA.MTU
	if asked > e.port.MTU {
		return fmt.Errorf("--mtu %d is above the active MTU of %s, which is %d: lower it, or raise the link's MTU",
			asked, e.name, e.port.MTU)
	}
	if asked > 0 {
		e.port.MTU = asked
	}
	return nil
}

// tuning returns what the links use, once they are made.
func (e *endpoint) tuning() results.RDMATuning {
	t := results.RDMATuning{
		QueuePairs: e.queuePairs(), ServiceLevel: e.network.ServiceLevel, TrafficClass: e.trafficClass(),
		FlowLabel: e.network.RDMA.FlowLabel, RelaxedOrdering: e.relaxed, Atomics: e.device.Atomics,
		ConnectionManager: e.usesManager(),
	}
	if len(e.links) > 0 {
		t.Inline, t.OrderedWrites = e.links[0].qp.MaxInline, e.strict && e.links[0].qp.WritesInOrder()
	}
	return t
}

func (e *endpoint) queuePairs() int { return max(e.network.RDMA.QueuePairs, 1) }

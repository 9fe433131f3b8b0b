package ibdiag

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// noNodeInfo matches the complaint about a directed route at whose end no node said what it is.
var noNodeInfo = regexp.MustCompile(`DR path slid \d+; dlid \d+; 0((?:,\d+)+) Attr 0x11:\d+\) bad status`)

// Unanswered returns the ports behind which a tool's walk of the subnet got no answer, going by its complaints.
// The tools exit with 0 all the same, and leave out whatever lies there.
func Unanswered(s *results.Subnet, complaints string) []results.SubnetPort {
	routes := noNodeInfo.FindAllStringSubmatch(complaints, -1)
	if len(routes) == 0 {
		return nil
	}
	leadsTo := map[portKey]string{}
	for _, c := range s.Cables {
		leadsTo[keyOf(c.Ends[0])], leadsTo[keyOf(c.Ends[1])] = c.Ends[1].Node, c.Ends[0].Node
	}
	var ports []results.SubnetPort
	listed := map[portKey]bool{}
	for _, route := range routes {
		var last portKey
		node := s.Origin
		for port := range strings.SplitSeq(route[1][1:], ",") {
			last = portKey{node, integer(port)}
			node = leadsTo[last]
		}
		if last.node != "" && !listed[last] {
			listed[last] = true
			ports = append(ports, results.SubnetPort{Node: last.node, Port: last.port})
		}
	}
	return ports
}

// wireCounters gives the kernel's names for the counters that speak of a port's own cable. The others count
// congestion, wrong addresses, or damage that was done further up the route.
var wireCounters = map[string]string{
	"SymbolErrorCounter": "symbol_error", "PortRcvErrors": "port_rcv_errors",
	"LinkErrorRecoveryCounter": "link_error_recovery", "LinkDownedCounter": "link_downed",
	"LocalLinkIntegrityErrors": "local_link_integrity_errors", "ExcessiveBufferOverrunErrors": "excessive_buffer_overrun_errors",
}

var (
	portErrors  = regexp.MustCompile(`GUID 0x([[:xdigit:]]+) port (\d+):(.*)`)
	oneCount    = regexp.MustCompile(`\[(\w+) == (\d+)`)
	failedQuery = regexp.MustCompile(`query failed on .*, Lid (\d+) `)
)

// Counters is one reading of a subnet's error counters.
type Counters struct {
	counts map[portKey]map[string]uint64
	// FailedLIDs are the addresses that did not give their counters.
	FailedLIDs map[int]bool
}

// ReadCounters reads what ibqueryerrors printed, and its complaints.
func ReadCounters(output, complaints string) (Counters, error) {
	if !strings.Contains(output, "## Summary:") {
		return Counters{}, errors.New("it ended before its summary")
	}
	c := Counters{counts: map[portKey]map[string]uint64{}, FailedLIDs: map[int]bool{}}
	for _, port := range portErrors.FindAllStringSubmatch(output, -1) {
		counts := map[string]uint64{}
		for _, count := range oneCount.FindAllStringSubmatch(port[3], -1) {
			if name, onWire := wireCounters[count[1]]; onWire {
				counts[name], _ = strconv.ParseUint(count[2], 10, 64) // too many digits give the largest number
			}
		}
		if len(counts) > 0 {
			c.counts[portKey{guid(port[1]), integer(port[2])}] = counts
		}
	}
	for _, m := range failedQuery.FindAllStringSubmatch(complaints, -1) {
		c.FailedLIDs[integer(m[1])] = true
	}
	return c, nil
}

// Of returns those of a port's counters that are not zero.
func (c Counters) Of(p results.SubnetPort) map[string]uint64 {
	if p.GUID != "" {
		return c.counts[portKey{p.GUID, p.Port}]
	}
	return c.counts[keyOf(p)]
}

var routeLine = regexp.MustCompile(`(?m)^0x([[:xdigit:]]{4}) (\d{3})\b`)

// Routes reads a switch's forwarding table as ibroute prints it. It returns nil if there is none.
func Routes(output string) []byte {
	const noRoute = 255
	var table []byte
	for _, m := range routeLine.FindAllStringSubmatch(output, -1) {
		lid, _ := strconv.ParseUint(m[1], 16, 16) // the pattern allows nothing else
		if missing := int(lid) + 1 - len(table); missing > 0 {
			table = append(table, slices.Repeat([]byte{noRoute}, missing)...)
		}
		table[lid] = byte(min(integer(m[2]), noRoute))
	}
	return table
}

var recordLine = regexp.MustCompile(`(?m)^\s+(\w+)\.{2,}(.*)$`)

// record returns the fields of a record that saquery printed.
func record(output string) map[string]string {
	fields := map[string]string{}
	for _, m := range recordLine.FindAllStringSubmatch(output, -1) {
		fields[m[1]] = strings.TrimSpace(m[2])
	}
	return fields
}

// FarEnd reads the LID and the port number from a link record of saquery's. They are zero if there is none.
func FarEnd(output string) results.SubnetPort {
	fields := record(output)
	return results.SubnetPort{LID: integer(fields["ToLID"]), Port: integer(fields["ToPort"])}
}

// Node reads a node record of saquery's, and the GUID of the port if it has its own. It is false if there is none.
func Node(output string) (node results.SubnetNode, portGUID string, found bool) {
	fields := record(output)
	kinds := map[string]string{
		"Switch": results.NodeSwitch, "Channel Adapter": results.NodeAdapter, "Router": results.NodeRouter,
	}
	node = results.SubnetNode{
		GUID: guid(fields["node_guid"]), Kind: kinds[fields["node_type"]], Description: fields["NodeDescription"],
	}
	if node.Kind != results.NodeSwitch {
		portGUID = guid(fields["port_guid"])
	}
	return node, portGUID, node.GUID != "" && node.Kind != ""
}

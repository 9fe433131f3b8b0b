// Package ibdiag reads what the programs of infiniband-diags print. The formats are those of their source in
// rdma-core, and of the example from 2007 in ibnetdiscover(8).
package ibdiag

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// maxFileBytes is over twice what a subnet takes that uses all of its 49,151 addresses.
const maxFileBytes = 64 << 20

// These match a line without its comment. With --grouping, a port may have its number on the chassis too.
var (
	nodeLine  = regexp.MustCompile(`^(?i:(switch|ca|rt))\s+\d+\s+"\w-([[:xdigit:]]{1,16})"$`)
	cableLine = regexp.MustCompile(`^\[(\d{1,3})\](?:\[ext \d+\])?\s*(?:\(([[:xdigit:]]{1,16})\))?\s*` +
		`"\w-([[:xdigit:]]{1,16})"\s*\[(\d{1,3})\](?:\[ext \d+\])?\s*(?:\(([[:xdigit:]]{1,16})\))?$`)
	originLine = regexp.MustCompile(`Initiated from node ([[:xdigit:]]{1,16})\b`)
	rateWord   = regexp.MustCompile(`(?i)\b(\d{1,2})x([a-z]DR(?:10)?)\b`)
)

var nodeKinds = map[string]string{"switch": results.NodeSwitch, "ca": results.NodeAdapter, "rt": results.NodeRouter}

// ReadFile reads the saved output of ibnetdiscover, with any complaints that were saved beside it.
func ReadFile(path string) (results.Subnet, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return results.Subnet{}, err
	}
	subnet, err := Topology(string(text))
	if err != nil {
		return results.Subnet{}, fmt.Errorf("%s: %w", path, err)
	}
	subnet.Source, subnet.FromFile = path, true
	subnet.Unanswered = Unanswered(&subnet, string(text))
	return subnet, nil
}

// portKey is a port of a node.
type portKey struct {
	node string
	port int
}

func keyOf(p results.SubnetPort) portKey { return portKey{p.Node, p.Port} }

type topologyReader struct {
	subnet results.Subnet
	// nodes and cables hold places in the subnet's lists.
	nodes  map[string]int
	cables map[portKey]int
	// ids are the lines such as "devid=0xd2f0" that stand before a node.
	ids map[string]string
	// systems holds the GUID of each node's chassis.
	systems []string
	// switchLID is the address of the latest node, if that is a switch.
	switchLID int
}

// Topology reads the output of ibnetdiscover. It passes over lines that are neither nodes nor cables.
func Topology(text string) (results.Subnet, error) {
	r := topologyReader{nodes: map[string]int{}, cables: map[portKey]int{}, ids: map[string]string{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := r.read(strings.TrimSpace(line)); err != nil {
			return results.Subnet{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if len(r.subnet.Nodes) == 0 {
		return results.Subnet{}, errors.New("it lists no switch or adapter; save what ibnetdiscover prints with no options")
	}
	for _, cable := range r.subnet.Cables {
		if _, listed := r.nodes[cable.Ends[1].Node]; !listed {
			return results.Subnet{}, fmt.Errorf("a cable leads to the node %s, which is not listed, so the text is "+
				"not whole; save all that ibnetdiscover prints", cable.Ends[1].Node)
		}
	}
	r.markInternalNodes()
	return r.subnet, nil
}

func (r *topologyReader) read(line string) error {
	body, comment, _ := strings.Cut(line, "#")
	body = strings.TrimSpace(body)
	switch {
	case body == "":
		if m := originLine.FindStringSubmatch(comment); m != nil {
			r.subnet.Origin = guid(m[1])
		}
	case body[0] == '[' && strings.Contains(body, `"`):
		m := cableLine.FindStringSubmatch(body)
		if m == nil || len(r.subnet.Nodes) == 0 {
			return fmt.Errorf("%.60q is not a node's port as ibnetdiscover writes one", body)
		}
		return r.addCable(m, comment)
	case strings.Contains(body, "="):
		name, value, _ := strings.Cut(strings.ToLower(body), "=")
		r.ids[name] = value
	default:
		if m := nodeLine.FindStringSubmatch(body); m != nil {
			return r.addNode(nodeKinds[strings.ToLower(m[1])], guid(m[2]), comment)
		}
	}
	return nil
}

func (r *topologyReader) addNode(kind, id, comment string) error {
	if _, again := r.nodes[id]; again {
		return fmt.Errorf("the node %s is listed twice; give each subnet a file of its own", id)
	}
	_, description, after := splitComment(comment)
	node := results.SubnetNode{GUID: id, Kind: kind, Description: description}
	if r.ids["devid"] != "" {
		node.Model = r.ids["vendid"] + ":" + r.ids["devid"]
	}
	r.nodes[id], r.switchLID = len(r.subnet.Nodes), lidIn(after)
	r.subnet.Nodes, r.systems = append(r.subnet.Nodes, node), append(r.systems, r.ids["sysimgguid"])
	clear(r.ids)
	return nil
}

// addCable adds a cable when its first end is met. Each is listed under both of its nodes.
func (r *topologyReader) addCable(m []string, comment string) error {
	before, _, after := splitComment(comment)
	node := r.subnet.Nodes[len(r.subnet.Nodes)-1]
	near := results.SubnetPort{Node: node.GUID, Port: integer(m[1]), GUID: guid(m[2])}
	near.LID = cmp.Or(r.switchLID, lidIn(before))
	far := results.SubnetPort{Node: guid(m[3]), Port: integer(m[4]), GUID: guid(m[5]), LID: lidIn(after)}
	i, nearIsKnown := r.cables[keyOf(near)]
	j, farIsKnown := r.cables[keyOf(far)]
	if nearIsKnown != farIsKnown || i != j {
		return fmt.Errorf("port %d disagrees with an earlier line on where its cable leads; run ibnetdiscover again",
			near.Port)
	}
	if !nearIsKnown {
		i = len(r.subnet.Cables)
		r.cables[keyOf(near)], r.cables[keyOf(far)] = i, i
		r.subnet.Cables = append(r.subnet.Cables, results.Cable{Ends: [2]results.SubnetPort{near, far}})
	}
	if cable := &r.subnet.Cables[i]; cable.Lanes == 0 {
		if rate := rateWord.FindStringSubmatch(after); rate != nil {
			cable.Lanes, cable.Speed = integer(rate[1]), strings.ToUpper(rate[2])
		}
	}
	return nil
}

// markInternalNodes finds the adapters that are part of a switch. They share its chassis, or say what they are.
func (r *topologyReader) markInternalNodes() {
	isSwitch := map[string]bool{}
	for i, node := range r.subnet.Nodes {
		if node.Kind == results.NodeSwitch && r.systems[i] != "" {
			isSwitch[r.systems[i]] = true
		}
	}
	for i, node := range r.subnet.Nodes {
		isInternal := isSwitch[r.systems[i]] || strings.Contains(node.Description, "Aggregation Node")
		if node.Kind == results.NodeAdapter && isInternal {
			r.subnet.Nodes[i].Kind = results.NodeInternal
		}
	}
}

// splitComment cuts a comment around a node's description, which may hold quotes itself.
func splitComment(comment string) (before, description, after string) {
	first, last := strings.Index(comment, `"`), strings.LastIndex(comment, `"`)
	if first == last {
		return "", "", comment
	}
	return comment[:first], strings.TrimSpace(comment[first+1 : last]), comment[last+1:]
}

func lidIn(text string) int {
	_, rest, _ := strings.Cut(text, "lid ")
	number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	return integer(number)
}

// guid writes hexadecimal digits as results do. The tools leave out leading zeros in some places.
func guid(digits string) string {
	value, err := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("0x%016x", value)
}

// integer returns 0 for what is not a decimal number.
func integer(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
)

const startAdvice = "'mpibench spec --hosts GOOD' prints a specification to start from"

func read(text []byte, codes []string) (*Spec, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	if root.Fields == nil {
		return nil, root.Errorf("a specification is lines of KEY: VALUE; %s", startAdvice)
	}
	// The version is read first, since a later one may have other keys.
	for _, f := range root.Fields {
		if suggest.Tidy(f.Key.Text) == "format-version" && f.Value.Text != formatVersion {
			return nil, f.Value.Errorf("this mpibench reads format-version %s, not %.20q; use a newer mpibench",
				formatVersion, f.Value.Text)
		}
	}
	m := readMapping(root, "a specification", "format-version", "tolerance", "groups", "waivers")
	tolerance := value(m, "tolerance", parseTolerance)
	m.require("groups", startAdvice)
	if m.err != nil {
		return nil, m.err
	}
	s, hostsLeft := &Spec{}, hostBudget(maxHostMentions)
	if s.Groups, err = readGroups(m.entries("groups"), tolerance, &hostsLeft); err != nil {
		return nil, err
	}
	for _, node := range m.entries("waivers") {
		waiver, err := readWaiver(node, codes, &hostsLeft)
		if err != nil {
			return nil, err
		}
		s.Waivers = append(s.Waivers, waiver)
	}
	return s, nil
}

func readGroups(nodes []yamlfile.Node, tolerance float64, hostsLeft *hostBudget) ([]Group, error) {
	const anyHost = ""
	var groups []Group
	lineOf := map[string]int{}
	for i, node := range nodes {
		m := readMapping(node, "a group", "name", "hosts", "tolerance", "ports")
		group := Group{
			Name:  cmp.Or(value(m, "name", plainText), fmt.Sprint("group ", i+1)),
			Hosts: m.hosts(hostsLeft),
		}
		own := m.tolerance(tolerance)
		m.require("ports", "list them as in \"ports: [{name: eth0, mtu: 9000}]\"")
		if m.err != nil {
			return nil, m.err
		}
		if line, taken := lineOf[anyHost]; taken && len(group.Hosts) == 0 {
			return nil, node.Errorf("the group on line %d already applies to any host; give one of the two its hosts",
				line)
		} else if len(group.Hosts) == 0 {
			lineOf[anyHost] = node.Line
		}
		for _, host := range slices.Sorted(maps.Keys(group.Hosts)) {
			if line, taken := lineOf[host]; taken {
				return nil, m.fields["hosts"].Errorf("%s is in the group on line %d too; keep it in one", host, line)
			}
			lineOf[host] = node.Line
		}
		ports, err := readPorts(m.entries("ports"), own)
		if err != nil {
			return nil, err
		}
		group.Ports = ports
		groups = append(groups, group)
	}
	return groups, nil
}

func readPorts(nodes []yamlfile.Node, tolerance float64) ([]Ports, error) {
	var all []Ports
	lineOf := map[string]int{}
	for _, node := range nodes {
		if node.Text != "" { // a bare name asks only that the port is there and up
			node = yamlfile.Node{Line: node.Line,
				Fields: []yamlfile.Field{{Key: yamlfile.Node{Text: "name"}, Value: node}}}
		}
		m := readMapping(node, "a port", "name", "rate", "mtu", "firmware", "pcie", "min-bandwidth", "max-latency",
			"tolerance")
		ports := Ports{
			Names:            list(m, "name", parsePortNames),
			RateMbit:         value(m, "rate", parseLineRate),
			MTU:              value(m, "mtu", parseMTU),
			Firmware:         m.texts("firmware"),
			PCIe:             value(m, "pcie", parsePCIe),
			MinBandwidthMbit: value(m, "min-bandwidth", units.ParseBitRate),
			MaxLatency:       value(m, "max-latency", parseLatency),
			Tolerance:        m.tolerance(tolerance),
		}
		m.require("name", "add a line such as \"name: eth0\" or \"name: mlx5_[0-7]:1\"")
		if m.err != nil {
			return nil, m.err
		}
		for _, name := range ports.Names {
			key := strings.TrimSuffix(name, ":1")
			if line, taken := lineOf[key]; taken {
				return nil, node.Errorf("%s is already listed on line %d; keep one", name, line)
			}
			lineOf[key] = node.Line
		}
		if len(lineOf) > maxPorts {
			return nil, node.Errorf("%w", errTooManyPorts)
		}
		all = append(all, ports)
	}
	return all, nil
}

func readWaiver(node yamlfile.Node, codes []string, hostsLeft *hostBudget) (Waiver, error) {
	m := readMapping(node, "a waiver", "code", "hosts", "ports", "reason", "until")
	waiver := Waiver{
		Code:   value(m, "code", func(text string) (string, error) { return parseCode(text, codes) }),
		Hosts:  m.hosts(hostsLeft),
		Ports:  list(m, "ports", parsePortNames),
		Reason: value(m, "reason", plainText),
		Until:  value(m, "until", parseDay),
	}
	m.require("code", "give that of the finding to accept, as in \"code: firmware-differs\"")
	m.require("reason", "say why the fault is accepted, since the report quotes it")
	return waiver, m.err
}

func parseTolerance(text string) (float64, error) {
	share, err := units.ParseShare(text)
	if err != nil || share >= 1 {
		return 0, fmt.Errorf("%.40q is not a share below 100%%; write it like 5%%", text)
	}
	return share, nil
}

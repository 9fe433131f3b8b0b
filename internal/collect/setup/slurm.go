package setup

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/launch/sinfo"
	"github.com/mpibench/mpibench/results"
)

// askSlurm returns Slurm's nodes, or nil where there is no Slurm to ask. It does not ask for a lone host.
func askSlurm(ctx context.Context, hosts int) []sinfo.Node {
	if hosts < 2 {
		return nil
	}
	nodes, _ := sinfo.Nodes(ctx) // without them, the names are inferred
	return nodes
}

// setSlurmNodes gives each host its name in Slurm. A host that was reached as n3-ib, or by its address, is found by
// its own host name. One that never answered is found by the pattern of the others: if n1-ib is n1, n3-ib is n3.
func setSlurmNodes(hosts []results.Host, nodes []sinfo.Node) {
	find := likelyNode
	if len(nodes) > 0 {
		names := sinfo.NamesOf(nodes)
		find = func(given, own string) string { return names.Find(given, own) }
	}
	type affixes struct{ before, after string }
	var patterns []affixes
	for i, h := range hosts {
		if h.Setup == nil {
			continue
		}
		hosts[i].SlurmNode = find(h.Name, h.Setup.Hostname)
		before, after, found := strings.Cut(h.Name, hosts[i].SlurmNode)
		pattern := affixes{before, after}
		if found && hosts[i].SlurmNode != "" && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	for i, h := range hosts {
		if h.Setup != nil {
			continue
		}
		bare := h.Name
		for _, p := range patterns {
			rest, starts := strings.CutPrefix(h.Name, p.before)
			if rest, ends := strings.CutSuffix(rest, p.after); starts && ends && rest != "" && len(rest) < len(bare) {
				bare = rest
			}
		}
		hosts[i].SlurmNode = find(h.Name, bare)
	}
}

// likelyNode follows Slurm's default, in which a node has its short host name. It keeps a given name that has
// nothing in common with the host name, as on clouds that name hosts after their addresses.
func likelyNode(given, own string) string {
	short, _, _ := strings.Cut(own, ".")
	if short != "" && !isAddress(own) && (isAddress(given) || strings.Contains(given, short)) {
		return short
	}
	return given
}

func isAddress(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil
}

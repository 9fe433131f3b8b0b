package health

import (
	"cmp"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health/matrix"
)

// Wrong data is never noise, and no retest clears it. All that is left to find is the port that the errors share.

// wrongPaths returns a path for each reading in which data was wrong.
func wrongPaths(n *network) []matrix.Path {
	var paths []matrix.Path
	for i, r := range n.Readings {
		if r.Pair.HasWrongData() {
			paths = append(paths, n.Readings[i:i+1])
		}
	}
	return paths
}

// findCorrupters blames the ports that had wrong data with two peers, or with a known-good one, those with most
// peers first. What is left is put down to pairs. Where over half of the ports would be blamed, the network is.
func findCorrupters(n *network) []*suspect {
	all := wrongPaths(n)
	byPort := map[matrix.ID][]matrix.Path{}
	for _, p := range all {
		byPort[p.Ends().From] = append(byPort[p.Ends().From], p)
		byPort[p.Ends().To] = append(byPort[p.Ends().To], p)
	}
	ports := n.Where(func(port matrix.ID) bool { return len(byPort[port]) > 0 })
	peerCount := make([]int, len(n.Ports))
	for _, port := range ports {
		peerCount[port] = len(peersOf(port, byPort[port]))
	}
	slices.SortStableFunc(ports, func(a, b matrix.ID) int {
		return cmp.Or(peerCount[b]-peerCount[a], len(byPort[b])-len(byPort[a]))
	})
	blamed := make([]bool, len(n.Ports))
	isExplained := func(p matrix.Path) bool { return blamed[p.Ends().From] || blamed[p.Ends().To] }
	var found []*suspect
	for _, port := range ports {
		own := slices.DeleteFunc(slices.Clone(byPort[port]), isExplained)
		peers := peersOf(port, own)
		if len(peers) >= 2 || len(peers) == 1 && n.Ports[peers[0]].Trusted && !n.Ports[port].Trusted {
			blamed[port] = true
			found = append(found, &suspect{net: n, symptom: &corrupt, port: port, roles: matrix.Roles[:], paths: own})
		}
	}
	if 2*len(found) > len(n.Ports) {
		return []*suspect{{net: n, symptom: &corrupt, scope: everywhere, paths: all}}
	}
	pairs := map[matrix.Ends]*suspect{}
	for _, p := range slices.DeleteFunc(all, isExplained) {
		key := matrix.Ends{From: min(p.Ends().From, p.Ends().To), To: max(p.Ends().From, p.Ends().To)}
		if pairs[key] == nil {
			pairs[key] = &suspect{net: n, symptom: &corrupt, scope: onePair}
			found = append(found, pairs[key])
		}
		pairs[key].paths = append(pairs[key].paths, p)
	}
	return found
}

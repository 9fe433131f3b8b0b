package pairs

import (
	"iter"

	"github.com/mpibench/mpibench/internal/judge/health"
)

// pairing is a sender and a receiver, as indexes into a list of hosts or of their ports.
type pairing struct{ from, to int }

func linksOf(round []pairing, ports []health.Endpoint) []health.Link {
	links := make([]health.Link, len(round))
	for i, p := range round {
		links[i] = health.Link{From: ports[p.from], To: ports[p.to]}
	}
	return links
}

func reversed(round []health.Link) []health.Link {
	back := make([]health.Link, len(round))
	for i, l := range round {
		back[i] = health.Link{From: l.To, To: l.From, Together: l.Together}
	}
	return back
}

// matchings yields sets of disjoint pairs, each made only when it is asked for. Together they hold
// every pair once. The last `good` hosts are known to be good: with any, every pair of a new host
// and a good one is held instead, after one set that shows what the good ones do among themselves.
func matchings(hosts, good int) iter.Seq[[]pairing] {
	if good == 0 {
		return roundRobin(hosts)
	}
	fresh := hosts - good
	return func(yield func([]pairing) bool) {
		for baseline := range roundRobin(good) {
			for i, l := range baseline {
				baseline[i] = pairing{fresh + l.from, fresh + l.to}
			}
			if !yield(baseline) {
				return
			}
			break
		}
		few, many := min(fresh, good), max(fresh, good)
		for shift := range few { // one shift passes over every host
			for offset := shift; offset < many; offset += few {
				round := make([]pairing, few)
				for i := range round {
					round[i] = pairing{(offset + i) % many, fresh + i}
					if fresh < good {
						round[i] = pairing{i, fresh + (offset+i)%many}
					}
				}
				if !yield(round) {
					return
				}
			}
		}
	}
}

// roundRobin is the circle method: hosts get numbers modulo an odd m, and a round pairs those
// with a given sum. The one left over rests, or meets the last host.
//
// The numbers zigzag, so that the first two rounds chain each host to its neighbours in the list,
// which tend to share its switch. Later sums jump about, so that a short scan sees far pairs too.
func roundRobin(hosts int) iter.Seq[[]pairing] {
	m := hosts - 1 + hosts%2
	number := func(host int) int { return (m + (host+1)/2*(host%2*2-1)) % m }
	hostOf := func(n int) int {
		if n > 0 && n <= m/2 {
			return 2*n - 1
		}
		return 2 * ((m - n) % m)
	}
	return func(yield func([]pairing) bool) {
		stride := coprimeNear(float64(m-2)*0.382, m-2)
		for r := 0; r < m && hosts > 1; r++ {
			sum := 1 - r
			if r >= 2 {
				sum = 2 + (r-1)*stride%(m-2)
			}
			round := make([]pairing, 0, hosts/2)
			for host := range m {
				switch peer := hostOf((sum - number(host) + m) % m); {
				case peer > host:
					round = append(round, pairing{host, peer})
				case peer == host && m < hosts:
					round = append(round, pairing{host, m})
				}
			}
			if !yield(round) {
				return
			}
		}
	}
}

func coprimeNear(x float64, n int) int {
	for k := max(int(x), 1); ; k++ {
		a, b := k, max(n, 1)
		for b != 0 {
			a, b = b, a%b
		}
		if a == 1 {
			return k
		}
	}
}

// across pairs hosts of different groups. Each turn gives them other partners.
func across(groups [][]int, turn, turns int) []pairing {
	var senders, receivers []int
	groupOf := map[int]int{}
	for g, hosts := range groups {
		for _, h := range hosts {
			groupOf[h] = g
		}
		senders = append(senders, hosts...)
	}
	if half := len(senders) / 2; len(groups) > 2 {
		senders, receivers = senders[:half], senders[half:]
	} else {
		senders, receivers = groups[0], groups[1]
	}
	shift := turn * max(max(len(senders), len(receivers))/turns, 1)
	var round []pairing
	for i := range min(len(senders), len(receivers)) {
		l := pairing{senders[i], receivers[(i+shift)%len(receivers)]}
		if len(senders) > len(receivers) {
			l = pairing{senders[(i+shift)%len(senders)], receivers[i]}
		}
		if groupOf[l.from] != groupOf[l.to] {
			round = append(round, l)
		}
	}
	return round
}

// within pairs hosts of the same group, up to a number of pairs.
func within(groups [][]int, turn, most int) []pairing {
	var round []pairing
	for _, hosts := range groups {
		for i := 0; i+1 < len(hosts) && len(round) < most; i += 2 {
			round = append(round, pairing{hosts[(i+turn)%len(hosts)], hosts[(i+1+turn)%len(hosts)]})
		}
	}
	return round
}

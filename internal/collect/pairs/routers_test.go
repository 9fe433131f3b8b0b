package pairs

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/mpibench/mpibench/results"
)

// answers is how simulated routers answer a trace.
type answers int

const (
	byInboundPort answers = iota
	byLoopback
	byOutboundPort // that of the port by which the answer leaves
	onlyLeaves
	never
)

// router is a tier, counted from 0 at the leaves, and a number in it.
type router struct{ tier, number int }

// cable joins a router to one of the next tier. Parallel cables differ in their member.
type cable struct {
	lower, upper router
	member       int
}

// hop is one direction of a cable.
type hop struct {
	cable
	isUp bool
}

func (c cable) addresses() [2]string {
	subnet := fmt.Sprintf("10.%d.%d.", 10*c.upper.tier+c.member, c.upper.number)
	return [2]string{subnet + strconv.Itoa(2*c.lower.number), subnet + strconv.Itoa(2*c.lower.number+1)}
}

func (r router) loopback() string { return fmt.Sprintf("10.0.%d.%d", r.tier, r.number) }

// routers is a simulated network of two tiers, or of three if it has several pods.
type routers struct {
	random                  *rand.Rand
	perLeaf, leaves, spines int
	// pods and parallel are 1 unless they are set. parallel is how many cables join a leaf to each spine.
	pods, parallel int
	// isBonded hides parallel cables behind one address.
	isBonded bool
	// rate is that of a sound cable, in hosts' worth.
	rate    float64
	answers answers
	// unanswered is how often a router lets a trace go unanswered.
	unanswered float64
	// choosesOwnPorts leaves streams without a known route.
	choosesOwnPorts bool

	// rates, losses and mtus hold what is wrong with some hops.
	rates, losses map[hop]float64
	mtus          map[hop]int

	// reportedMTUs are those that routers tell a sender of. It then keeps to that with its peer, on every route.
	reportedMTUs map[hop]int
	learntMTUs   map[[2]string]int
	// isSymmetric sends a stream's acknowledgements back by its own route.
	isSymmetric bool

	traces int
}

func (n *routers) hosts() []string { return hostNames(n.perLeaf * n.leaves) }

func (n *routers) leafOf(host string) int {
	number, _ := strconv.Atoi(host[1:])
	return (number - 1) / n.perLeaf
}

func (n *routers) podOf(leaf int) int { return leaf * cmp.Or(n.pods, 1) / n.leaves }

// path returns the hops of packets with some ports.
func (n *routers) path(from, to string, r *results.Route) []hop {
	a, b := n.leafOf(from), n.leafOf(to)
	if a == b {
		return nil
	}
	sender, _ := strconv.Atoi(from[1:])
	receiver, _ := strconv.Atoi(to[1:])
	hash := rand.New(rand.NewPCG(uint64(sender)<<20|uint64(receiver), uint64(r.SourcePort)<<16|uint64(r.DestinationPort)))
	if n.isSymmetric {
		hash = rand.New(rand.NewPCG(uint64(sender*receiver), uint64(r.SourcePort)*uint64(r.DestinationPort)))
	}
	plane, parallel := hash.IntN(n.spines), cmp.Or(n.parallel, 1)
	first, last := router{1, n.podOf(a)*n.spines + plane}, router{1, n.podOf(b)*n.spines + plane}
	hops := []hop{{cable{router{0, a}, first, hash.IntN(parallel)}, true}}
	if first != last {
		core := router{2, 2*plane + hash.IntN(2)}
		hops = append(hops, hop{cable{first, core, 0}, true}, hop{cable{last, core, 0}, false})
	}
	return append(hops, hop{cable{router{0, b}, last, hash.IntN(parallel)}, false})
}

// answer returns the address that the router at the end of a hop gives a sender.
func (n *routers) answer(h hop, sender int) string {
	at, end := h.lower, 0
	if h.isUp {
		at, end = h.upper, 1
	}
	if n.isBonded {
		h.member = 0
	}
	switch {
	case n.answers == never || n.answers == onlyLeaves && at.tier > 0 || n.random.Float64() < n.unanswered:
		return ""
	case n.answers == byLoopback:
		return at.loopback()
	case n.answers == byOutboundPort && at.tier == 0:
		h.upper.number = n.podOf(at.number)*n.spines + sender%n.spines
	}
	return h.addresses()[end]
}

func (n *routers) trace(from, to string, known *results.Route) *results.Route {
	if known == nil {
		return nil
	}
	n.traces++
	route := &results.Route{SourcePort: known.SourcePort, DestinationPort: known.DestinationPort, Hops: []string{""}, Arrived: true}
	sender, _ := strconv.Atoi(from[1:])
	for i, h := range n.path(from, to, known) {
		address := n.answer(h, sender)
		if address == "" && len(known.Hops) > 0 {
			address = known.Hops[i+1]
		}
		route.Hops = append(route.Hops, address)
	}
	return route
}

func (n *routers) newRoute() *results.Route {
	return &results.Route{SourcePort: uint16(1 + n.random.IntN(60000)), DestinationPort: uint16(1 + n.random.IntN(60000))}
}

// Trace finds no router on a flat network.
func (s *simulated) Trace(_ context.Context, pairs []results.Pair) {
	if s.cannotTrace {
		return
	}
	n := s.routers
	for i := range pairs {
		p := &pairs[i]
		if n == nil {
			p.Flow = &results.Flow{Datagrams: &results.Route{SourcePort: 1, DestinationPort: 1, Arrived: true}}
			continue
		}
		known := p.Flow
		if known == nil {
			known = &results.Flow{Datagrams: n.newRoute()}
			if !n.choosesOwnPorts && (s.streams <= 1 || p.Purpose == results.PurposeRoute) {
				known.Stream = n.newRoute()
				known.Replies = &results.Route{SourcePort: known.Stream.DestinationPort, DestinationPort: known.Stream.SourcePort}
			}
		}
		p.Flow = &results.Flow{
			Stream: n.trace(p.From, p.To, known.Stream), Replies: n.trace(p.To, p.From, known.Replies),
			Datagrams: n.trace(p.From, p.To, known.Datagrams),
		}
	}
	if n != nil {
		time.Sleep(50 * time.Millisecond)
	}
}

// carry shares each hop among its streams. A stream also suffers at times from what its acknowledgements meet.
func (n *routers) carry(round []results.Pair) {
	there, back, users := make([][]hop, len(round)), make([][]hop, len(round)), map[hop]float64{}
	for i, p := range round {
		flow := cmp.Or(p.Flow, &results.Flow{})
		stream, replies := flow.Stream, flow.Replies
		if stream == nil {
			stream, replies = n.newRoute(), n.newRoute()
		}
		there[i], back[i] = n.path(p.From, p.To, stream), n.path(p.To, p.From, replies)
		for _, h := range there[i] {
			users[h]++
		}
		if flow.Datagrams != nil {
			n.carryDatagrams(p.Datagrams, n.path(p.From, p.To, flow.Datagrams))
			if mtu := n.learnMTU(p, n.path(p.From, p.To, flow.Datagrams)); mtu > 0 {
				p.Datagrams.MTU, p.Datagrams.PathMTU = mtu, mtu
			}
		}
		n.learnMTU(p, there[i])
	}
	for i := range round {
		p, share := &round[i], 1.0
		for _, h := range there[i] {
			share = min(share, cmp.Or(n.rates[h], n.rate)/users[h])
			if n.losses[h] > 0 {
				share *= 1 - min(n.random.Float64()*30*n.losses[h], 0.9)
			}
			if n.mtus[h] > 0 {
				p.Error = "timed out"
			}
		}
		isHurt := func(h hop) bool { return n.losses[h] > 0 || n.rates[h] > 0 && users[h] > 0 }
		if slices.ContainsFunc(back[i], isHurt) && n.random.IntN(2) == 0 {
			share /= 2
		}
		if p.Purpose == results.PurposeIdle {
			share = 0 // nothing streams
		}
		p.BandwidthMBPerS *= share
		p.LatencyMicroseconds += float64(2 * len(there[i]))
	}
}

// learnMTU returns the MTU that routers have reported to a pair's sender, now or earlier, or else 0.
func (n *routers) learnMTU(p results.Pair, path []hop) int {
	if n.learntMTUs == nil {
		n.learntMTUs = map[[2]string]int{}
	}
	for _, h := range path {
		if mtu := n.reportedMTUs[h]; mtu > 0 {
			n.learntMTUs[[2]string{p.From, p.To}] = mtu
		}
	}
	return n.learntMTUs[[2]string{p.From, p.To}]
}

func (n *routers) carryDatagrams(d *results.Datagrams, path []hop) {
	for _, h := range path {
		for at := n.random.ExpFloat64(); at < float64(d.Sent)*n.losses[h]; at += n.random.ExpFloat64() {
			d.Lost++
		}
		d.PathMTU = min(d.PathMTU, cmp.Or(n.mtus[h], d.MTU))
	}
}

// anyCable draws a cable of any tier.
func (n *routers) anyCable() cable {
	leaf, plane := n.random.IntN(n.leaves), n.random.IntN(n.spines)
	spine := router{1, n.podOf(leaf)*n.spines + plane}
	if n.pods > 1 && n.random.IntN(2) == 0 {
		return cable{spine, router{2, 2*plane + n.random.IntN(2)}, 0}
	}
	return cable{router{0, leaf}, spine, n.random.IntN(cmp.Or(n.parallel, 1))}
}

// bothWays gives both directions of a cable a value.
func bothWays[V any](c cable, value V) map[hop]V {
	return map[hop]V{{c, true}: value, {c, false}: value}
}

// isNamedBy reports whether a link has the addresses by which the routers make a cable known.
func (n *routers) isNamedBy(c cable, l results.Link) bool {
	isAt := func(r router, end int) func(results.LinkEnd) bool {
		return func(e results.LinkEnd) bool {
			var tier, upper, last int
			_, _ = fmt.Sscanf(e.Address, "10.%d.%d.%d", &tier, &upper, &last)
			owner := router{tier/10 - 1, last / 2}
			if last%2 == 1 {
				owner = router{tier / 10, upper}
			}
			return e.Address == c.addresses()[end] || e.Address == r.loopback() || n.answers == byOutboundPort && owner == r
		}
	}
	return slices.ContainsFunc(l.Ends[:], isAt(c.lower, 0)) && slices.ContainsFunc(l.Ends[:], isAt(c.upper, 1))
}

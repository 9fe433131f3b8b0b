package pairs

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// anyPeer stands for the other end of a link, where one host is the suspect.
const anyPeer = -1

// watcher retests a soak's bad readings at once, since the fault may last only seconds.
type watcher struct {
	*scanner
	watch health.Watch
	// learnt is how many pairs the watch has seen.
	learnt int
	// caught holds what a retest has shown to be bad, until it does well again.
	caught map[link]bool
	// fruitless counts the times that a link was bad in company and good alone.
	fruitless map[link]int
}

func newWatcher(s *scanner) *watcher {
	return &watcher{scanner: s, caught: map[link]bool{}, fruitless: map[link]int{}}
}

// follow looks at a round that has just ended, and chases one of its bad pairs.
func (w *watcher) follow(ctx context.Context, round []results.Pair) {
	const mostFruitless = 2
	if len(w.result.Pairs) >= 2*w.learnt {
		w.watch, w.learnt = health.NewWatch(w.result), len(w.result.Pairs)
	}
	var bad, good []link
	for _, p := range round {
		l := link{w.index[p.From], w.index[p.To]}
		if w.watch.Bad(p) {
			bad = append(bad, l)
			continue
		}
		good = append(good, l)
		for _, suspect := range suspectsIn(l) {
			delete(w.caught, suspect)
		}
	}
	if len(round) > 1 && len(bad) > len(good) {
		return
	}
	for _, l := range bad {
		known := slices.ContainsFunc(suspectsIn(l), func(suspect link) bool { return w.caught[suspect] })
		if !known && w.fruitless[l] < mostFruitless && !w.records[l.from].lost && !w.records[l.to].lost {
			w.chase(ctx, l, w.bystander(l, good))
			return
		}
	}
}

// suspectsIn returns a link's sender, its receiver and the link itself.
func suspectsIn(l link) []link { return []link{{l.from, anyPeer}, {anyPeer, l.to}, l} }

// bystander returns a sound pair's hosts, or else a third host twice, or else anyPeer twice.
func (w *watcher) bystander(l link, good []link) link {
	if len(good) > 0 {
		return good[0]
	}
	for h, r := range slices.Backward(w.records) { // known-good hosts are last
		if h != l.from && h != l.to && !r.lost && r.failures == 0 {
			return link{h, h}
		}
	}
	return link{anyPeer, anyPeer}
}

// chase tries the sender with another peer, then the receiver, then the pair again.
func (w *watcher) chase(ctx context.Context, l, other link) {
	retests := []link{{l.from, other.to}, {other.from, l.to}, l}
	controls := []link{{l.to, other.to}, {other.from, l.from}, {l.from, other.to}}
	if other.to == anyPeer {
		controls[2] = link{l.to, l.from}
	}
	for i, suspect := range suspectsIn(l) {
		if other.to == anyPeer && suspect != l {
			continue
		}
		if pair, ok := w.alone(ctx, retests[i], "", false); ok && w.watch.Bad(pair) {
			w.alone(ctx, controls[i], results.PurposeControl, false)
			w.caught[suspect] = true
			return
		}
	}
	w.fruitless[l]++
}

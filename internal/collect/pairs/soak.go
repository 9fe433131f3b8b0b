package pairs

import (
	"context"
	"slices"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

const (
	// mostCatches is how many bad retests a port needs, in one role, before more of them tell nothing new.
	mostCatches = 8
	// mostFruitless is how often a link is chased that was bad in company and good alone.
	mostFruitless = 2
	// mostForgiven is how many good readings a chase goes on after.
	mostForgiven = 2
)

// watcher retests a soak's bad readings at once, since the fault may last only seconds.
type watcher struct {
	*scanner
	questions health.Questions
	controls  []health.Link
	// judged is how many pairs the questions were asked of.
	judged int
	// alarms and catches count the bad readings and the bad retests of a sender, or of a receiver.
	// Their keys have only that end.
	alarms, catches map[health.Link]int
	fruitless       map[health.Link]int
}

func newWatcher(s *scanner) *watcher {
	return &watcher{
		scanner: s, alarms: map[health.Link]int{}, catches: map[health.Link]int{}, fruitless: map[health.Link]int{},
	}
}

// follow looks at a round that has just ended, and chases one of its bad pairs.
func (w *watcher) follow(ctx context.Context, round []results.Pair) {
	if len(w.result.Pairs) > 2*w.judged {
		w.questions, w.judged = health.Ask(w.result), len(w.result.Pairs)
		w.controls = w.questions.Controls()
	}
	var bad []health.Link
	for i := range round {
		if w.questions.IsAlarming(&round[i]) {
			bad = append(bad, linkOf(&round[i]))
		}
	}
	if len(round) > 2 && 2*len(bad) > len(round) {
		return // the hosts were busy, or an uplink was full
	}
	for _, l := range bad {
		w.alarms[health.Link{From: l.From}]++
		w.alarms[health.Link{To: l.To}]++
	}
	for _, l := range bad {
		caught := max(w.catches[health.Link{From: l.From}], w.catches[health.Link{To: l.To}])
		if caught < mostCatches && w.fruitless[l] < mostFruitless && !w.lost[l.From.Host] && !w.lost[l.To.Host] {
			w.chase(ctx, l)
			return
		}
	}
}

// chase tries the sender with other peers for as long as it does badly, and if it never does, the receiver.
// A port that keeps raising alarms is forgiven some good readings, since its fault may come and go within seconds.
func (w *watcher) chase(ctx context.Context, l health.Link) {
	for _, suspect := range []health.Link{{From: l.From}, {To: l.To}} {
		before := w.catches[suspect]
		for left := 1 + min(w.alarms[suspect]/2, mostForgiven); left > 0 && w.catches[suspect] < mostCatches; {
			if !w.isBadAlone(ctx, w.withOtherPeer(l, suspect)) {
				left--
				continue
			}
			w.catches[suspect]++
			w.controlApartFrom(ctx, suspect)
		}
		if w.catches[suspect] > before {
			return
		}
	}
	w.fruitless[l]++
}

func (w *watcher) controlApartFrom(ctx context.Context, suspect health.Link) {
	for _, i := range w.random.Perm(len(w.controls)) {
		if c := w.controls[i]; c.From != suspect.From && c.To != suspect.To {
			w.control(ctx, c)
			return
		}
	}
}

func (w *watcher) isBadAlone(ctx context.Context, l health.Link) bool {
	pairs := w.measure(ctx, []health.Link{l}, results.Pair{Retest: true}, false)
	return len(pairs) > 0 && w.questions.IsAlarming(&pairs[0])
}

// withOtherPeer keeps the suspect's end of a link, and replaces the other if the network has a third port that works.
func (w *watcher) withOtherPeer(l, suspect health.Link) health.Link {
	n := w.networks[slices.IndexFunc(w.networks, func(n network) bool { return slices.Contains(n.ports, l.From) })]
	peers := n.ports
	if n.good > 1 {
		peers = peers[len(peers)-n.good:]
	}
	for _, i := range w.random.Perm(len(peers)) {
		switch peer := peers[i]; {
		case peer == l.From || peer == l.To || w.lost[peer.Host] || w.records[peer].failures > 0:
		case suspect.From == l.From:
			return health.Link{From: l.From, To: peer}
		default:
			return health.Link{From: peer, To: l.To}
		}
	}
	return l
}

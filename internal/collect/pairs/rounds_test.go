package pairs

import (
	"slices"
	"testing"
)

func TestMatchingsAreDisjointAndHoldEveryPairOnce(t *testing.T) {
	for hosts := 2; hosts <= 33; hosts++ {
		for good := range hosts {
			want, covering := hosts*(hosts-1)/2, 2
			if good > 0 {
				want, covering = (hosts-good)*good, 1+(hosts-1)/good
			}
			if got := countPairs(t, hosts, good, covering); got != want {
				t.Fatalf("%d hosts, %d good: %d pairs, want %d", hosts, good, got, want)
			}
		}
	}
}

// countPairs counts the pairs that hold a new host. Every such host must run within the covering rounds.
func countPairs(t *testing.T, hosts, good, covering int) int {
	t.Helper()
	fresh, rounds := hosts-good, 0
	seen, covered := map[pairing]bool{}, make([]bool, hosts)
	for round := range matchings(hosts, good) {
		busy := map[int]bool{}
		for _, l := range round {
			if busy[l.from] || busy[l.to] || l.from >= l.to || seen[l] || good > 0 && l.to < fresh {
				t.Fatalf("%d hosts, %d good: round %v repeats a host or a pair, or joins new hosts", hosts, good, round)
			}
			busy[l.from], busy[l.to], covered[l.from], covered[l.to] = true, true, true, true
			if l.from < fresh {
				seen[l] = true
			}
		}
		if rounds++; rounds == covering && slices.Contains(covered[:fresh], false) {
			t.Fatalf("%d hosts, %d good: a host has not run after %d rounds", hosts, good, rounds)
		}
	}
	return len(seen)
}

func TestFirstRoundsChainNeighbours(t *testing.T) {
	seen, rounds := map[pairing]bool{}, 0
	for round := range matchings(65536, 0) {
		for _, l := range round {
			seen[l] = true
		}
		if rounds++; rounds == 2 {
			break
		}
	}
	for h := range 65535 {
		if !seen[pairing{h, h + 1}] {
			t.Fatalf("hosts %d and %d have not met", h, h+1)
		}
	}
}

package scan

import "testing"

func TestMatchingsAreDisjointAndHoldEveryPairOnce(t *testing.T) {
	for hosts := 2; hosts <= 33; hosts++ {
		for good := range hosts {
			fresh := hosts - good
			seen, covered := map[link]bool{}, map[int]bool{}
			rounds := 0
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
				if rounds++; rounds == 2 && good == 0 || good > 0 && rounds == 1+(fresh+good-1)/good {
					for h := range fresh {
						if !covered[h] {
							t.Fatalf("%d hosts, %d good: host %d has not run after %d rounds", hosts, good, h, rounds)
						}
					}
				}
			}
			want := fresh * good
			if good == 0 {
				want = hosts * (hosts - 1) / 2
			}
			if len(seen) != want {
				t.Fatalf("%d hosts, %d good: %d pairs, want %d", hosts, good, len(seen), want)
			}
		}
	}
}

func TestFirstRoundsChainNeighbours(t *testing.T) {
	seen, rounds := map[link]bool{}, 0
	for round := range matchings(65536, 0) {
		for _, l := range round {
			seen[l] = true
		}
		if rounds++; rounds == 2 {
			break
		}
	}
	for h := range 65535 {
		if !seen[link{h, h + 1}] {
			t.Fatalf("hosts %d and %d have not met", h, h+1)
		}
	}
}

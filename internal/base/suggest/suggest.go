// Package suggest matches a typed word against the known ones, and suggests the nearest when none matches.
package suggest

import (
	"fmt"
	"slices"
	"strings"
)

// Tidy spells a word as mpibench does: in lower case, with hyphens.
func Tidy(word string) string {
	return strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(word)))
}

// otherNames are other tools' names for our words. They are suggested, but not accepted.
var otherNames = map[string]string{
	"pingpong": "latency", "bw": "bandwidth", "bibw": "bibandwidth", "mbw-mr": "message-rate", "bcast": "broadcast",
	"ib": "rdma", "infiniband": "rdma", "roce": "rdma", "verbs": "rdma", "ethernet": "tcp", "sm": "shm", "poll": "spin",
}

// Choose returns the known word that the text spells. Its error suggests the nearest.
func Choose(what, text string, known []string) (string, error) {
	word := Tidy(text)
	if slices.Contains(known, word) {
		return word, nil
	}
	if near, ok := nearest(strings.TrimPrefix(word, "osu-"), known); ok {
		return "", fmt.Errorf("there is no %s %.80q; did you mean %s?", what, text, near)
	}
	return "", fmt.Errorf("there is no %s %.80q; use one of %s", what, text, strings.Join(known, ", "))
}

// nearest returns the known word that is fewest edits away, if it is near enough to be a slip.
func nearest(word string, known []string) (best string, ok bool) {
	if other := otherNames[word]; slices.Contains(known, other) {
		return other, true
	}
	least := min(len(word)/3, 3) + 1
	for _, candidate := range known {
		if len(word) > 2*len(candidate) {
			continue
		}
		if d := distance(word, candidate); d < least {
			best, least = candidate, d
		}
	}
	return best, best != ""
}

// distance counts the letters to add, drop, change or swap to turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = min(d[i-1][j], d[i][j-1], d[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				d[i][j] = d[i-1][j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

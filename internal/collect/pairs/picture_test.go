package pairs

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

// pictureOf returns the first network that a document draws.
func pictureOf(blocks []page.Block) (page.Network, bool) {
	for _, block := range blocks {
		switch b := block.(type) {
		case page.Network:
			return b, true
		case page.Full:
			if picture, found := pictureOf(b); found {
				return picture, true
			}
		}
	}
	return page.Network{}, false
}

func TestThePictureMarksATracedCableAtItsLeaf(t *testing.T) {
	bad := spineCable(2, 1)
	n := &routers{leaves: 4, spines: 4, perLeaf: 2, rate: 2, rates: bothWays(bad, 0.1)}
	picture, _ := pictureOf(view.Check(checkRouted(t, n, simulated{}, results.Scan{})).Blocks)
	if len(picture.Marks) != 1 {
		t.Fatalf("the marks are %+v", picture.Marks)
	}
	leaf, spine := picture.Switches[picture.Marks[0].From], picture.Switches[picture.Marks[0].To]
	if leaf.Caption != "n[5-6]" || leaf.Tier != 0 || spine.Label != bad.addresses()[1] || spine.Tier != 1 {
		t.Errorf("the mark joins %+v and %+v", leaf, spine)
	}
}

func TestThePictureShowsMeasuredGroupsAndNothingElse(t *testing.T) {
	hosts := hostNames(8)
	if picture, found := pictureOf(view.Check((&simulated{}).check(t, results.Scan{Hosts: hosts})).Blocks); found {
		t.Errorf("a flat network is drawn as %+v", picture)
	}
	far := &simulated{faults: []fault{crossing(hosts[:4]).delayed(20), from("n7").slowedTo(0.5)}}
	picture, _ := pictureOf(view.Check(far.check(t, results.Scan{Hosts: hosts})).Blocks)
	var got []string
	for _, s := range picture.Switches {
		got = append(got, s.Caption)
	}
	for _, m := range picture.Marks {
		got = append(got, fmt.Sprint(m.Text, " under ", picture.Switches[m.From].Label))
	}
	if want := []string{"n[1-4]", "n[5-8]", "n7:eth0: slow-sender under group 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

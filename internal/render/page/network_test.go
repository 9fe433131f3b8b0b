package page

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func randomNetwork(random *rand.Rand) Network {
	var n Network
	scale := 1 + random.IntN(40)
	for tier := range 1 + random.IntN(3) {
		for range 1 + random.IntN(scale) {
			s := Switch{Label: fmt.Sprint("switch", len(n.Switches)), Tier: tier}
			for i := range random.IntN(scale) * max(1-tier, 0) {
				s.Hosts = append(s.Hosts, NetworkHost{Label: fmt.Sprint("n", i), Tone: Good})
			}
			n.Switches = append(n.Switches, s)
		}
	}
	return n
}

func overlap(a, b vg.Rectangle) bool {
	return a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y
}

func within(inner, outer vg.Rectangle) bool {
	return inner.Min.X >= outer.Min.X && inner.Max.X <= outer.Max.X && inner.Min.Y >= outer.Min.Y && inner.Max.Y <= outer.Max.Y
}

func TestNothingInANetworkOverlapsOrLeavesThePicture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		l := randomNetwork(random).layOut()
		whole := vg.Rectangle{Min: vg.Point{Y: -l.height}, Max: vg.Point{X: networkWidth}}
		for i, box := range l.boxes {
			for _, other := range l.boxes[:i] {
				if overlap(box, other) {
					t.Fatalf("the switches at %v and %v overlap", box, other)
				}
			}
			for _, host := range l.hostBoxes(i) {
				if !within(host, box) || !within(box, whole) {
					t.Fatalf("a host is at %v, its switch at %v, and the picture is %v", host, box, whole)
				}
			}
		}
		for _, corner := range l.course(0, len(l.boxes)-1, random.IntN(3)) {
			if !within(vg.Rectangle{Min: corner, Max: corner}, whole) {
				t.Fatalf("a cable passes %v, outside %v", corner, whole)
			}
		}
	}
}

func TestASwitchsNameStaysText(t *testing.T) {
	const name = "<script>&\x1b"
	var out strings.Builder
	err := Document{Blocks: []Block{Network{
		Switches: []Switch{{Label: name, Hosts: []NetworkHost{{Label: name}}}}, Marks: []NetworkMark{{Text: name, Host: name}},
	}}}.WriteHTML(&out)
	if text := out.String(); err != nil || strings.Count(text, "&lt;script&gt;&amp;") != 3 || strings.Contains(text, "\x1b") {
		t.Errorf("%v in:\n%s", err, text)
	}
}

package page

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"
)

// Network draws switches in tiers, each above its hosts. A terminal leaves it out.
type Network struct {
	// Name is the stem of the picture's file names.
	Name, Title, Note string
	Switches          []Switch
	// Cables join switches, by their places in Switches. Each pair is listed once, however many cables it has.
	Cables [][2]int
	// Marks are drawn over the rest, and numbered in a key.
	Marks []NetworkMark
}

// Switch is a box in a Network.
type Switch struct {
	Label string
	// Tier is 0 for the lowest row of switches.
	Tier int
	Tone Tone
	// Caption sums up the hosts, for where there is no room for their labels.
	Caption string
	Hosts   []NetworkHost
}

// NetworkHost is a host under a switch. A plain one was not judged.
type NetworkHost struct {
	Label string
	Tone  Tone
}

// NetworkMark points out a cable, a switch or a host.
type NetworkMark struct {
	Text string
	Tone Tone
	// From and To are places in Switches, and are the same for a mark on one switch. A negative one is not drawn.
	From, To int
	// Host is the label of a host of that one switch, if the mark is about its cable.
	Host string
}

func (Network) block() {}

const (
	networkWidth = pictureWidth - 2*margin
	// mostColumns keeps a box wide enough for a switch's name.
	mostColumns = 8
	// Beyond these, a picture has no room for a line for each cable, or for a label on each host.
	mostLines, mostLabelled = 64, 64
	mostMarks               = 12

	boxGap, rowGap, tierGap vg.Length = 10, 12, 34
	headHeight, tagHeight   vg.Length = 15, 12
	dotPitch, boxPadding    vg.Length = 7.5, 3
	smallText               vg.Length = 7.5
)

// networkLayout places the boxes. Its Y runs down from the top, which is 0.
type networkLayout struct {
	Network
	boxes []vg.Rectangle
	// tiers holds the area of each tier, the highest first.
	tiers    []vg.Rectangle
	boxWidth vg.Length
	// hasLines is set where each cable is a line, and hasLabels where each host has its label.
	hasLines, hasLabels bool
	height              vg.Length
}

func (n Network) layOut() *networkLayout {
	l := &networkLayout{Network: n, boxes: make([]vg.Rectangle, len(n.Switches))}
	byTier, hosts, widest, fullest := map[int][]int{}, 0, 1, 0
	var tiers []int
	for i, s := range n.Switches {
		if byTier[s.Tier] == nil {
			tiers = append(tiers, s.Tier)
		}
		byTier[s.Tier] = append(byTier[s.Tier], i)
		hosts, widest, fullest = hosts+len(s.Hosts), max(widest, len(byTier[s.Tier])), max(fullest, len(s.Hosts))
	}
	slices.SortFunc(tiers, func(a, b int) int { return cmp.Compare(b, a) })
	columns := min(widest, mostColumns)
	pitch := (networkWidth - boxGap) / vg.Length(columns)
	l.boxWidth = pitch - boxGap
	if fullest <= mostLabelled {
		l.boxWidth = min(l.boxWidth, 150)
	}
	l.hasLines, l.hasLabels = widest <= mostColumns && len(n.Cables) <= mostLines, hosts <= mostLabelled
	y := -rowGap
	for _, tier := range tiers {
		top := y
		for row := range slices.Chunk(byTier[tier], columns) {
			x, tallest := boxGap/2+(pitch-l.boxWidth)/2, vg.Length(0)
			if len(byTier[tier]) <= columns {
				x += pitch * vg.Length(columns-len(row)) / 2
			}
			for _, i := range row {
				height := l.boxHeight(n.Switches[i])
				l.boxes[i] = vg.Rectangle{Min: vg.Point{X: x, Y: y - height}, Max: vg.Point{X: x + l.boxWidth, Y: y}}
				x, tallest = x+pitch, max(tallest, height)
			}
			y -= tallest + rowGap
		}
		l.tiers = append(l.tiers, vg.Rectangle{
			Min: vg.Point{Y: y + rowGap - 6}, Max: vg.Point{X: networkWidth, Y: top + rowGap - 2},
		})
		l.height = -y
		y -= tierGap
	}
	return l
}

// hostCell returns the room that one host of a switch has.
func (l *networkLayout) hostCell(s Switch) (size vg.Point, columns int) {
	inside := l.boxWidth - 2*boxPadding
	if !l.hasLabels {
		return vg.Point{X: dotPitch, Y: dotPitch}, int(inside / dotPitch)
	}
	var widest vg.Length
	for _, host := range s.Hosts {
		widest = max(widest, smallStyle(ink).Width(Printable(host.Label)))
	}
	columns = min(max(int(inside/(widest+10)), 1), max(len(s.Hosts), 1))
	return vg.Point{X: inside / vg.Length(columns), Y: tagHeight + 2}, columns
}

func (l *networkLayout) captionHeight() vg.Length {
	if l.hasLabels {
		return 0
	}
	return smallText + 3
}

func (l *networkLayout) boxHeight(s Switch) vg.Length {
	if len(s.Hosts) == 0 {
		return headHeight
	}
	cell, columns := l.hostCell(s)
	return headHeight + l.captionHeight() + cell.Y*vg.Length((len(s.Hosts)+columns-1)/columns) + 2*boxPadding
}

// hostBoxes returns where each host of a switch is drawn.
func (l *networkLayout) hostBoxes(i int) []vg.Rectangle {
	cell, columns := l.hostCell(l.Switches[i])
	corner := vg.Point{X: l.boxes[i].Min.X + boxPadding, Y: l.boxes[i].Max.Y - headHeight - l.captionHeight() - boxPadding}
	boxes := make([]vg.Rectangle, len(l.Switches[i].Hosts))
	for j := range boxes {
		low := corner.Add(vg.Point{X: cell.X * vg.Length(j%columns), Y: -cell.Y * vg.Length(j/columns+1)})
		const gap = 0.75
		boxes[j] = vg.Rectangle{Min: low.Add(vg.Point{X: gap, Y: gap}), Max: low.Add(cell).Sub(vg.Point{X: gap, Y: gap})}
	}
	return boxes
}

func topOf(r vg.Rectangle) vg.Point    { return vg.Point{X: (r.Min.X + r.Max.X) / 2, Y: r.Max.Y} }
func bottomOf(r vg.Rectangle) vg.Point { return vg.Point{X: (r.Min.X + r.Max.X) / 2, Y: r.Min.Y} }

// course returns the corners of a cable between two switches. Where a straight line could cross other boxes, it
// keeps to the gaps between them. Each lane runs a little apart from the others.
func (l *networkLayout) course(a, b, lane int) []vg.Point {
	if l.boxes[a].Max.Y < l.boxes[b].Max.Y {
		a, b = b, a
	}
	upper, lower := l.boxes[a], l.boxes[b]
	if l.hasLines && l.Switches[a].Tier == l.Switches[b].Tier+1 {
		return []vg.Point{bottomOf(upper), topOf(lower)}
	}
	shift := vg.Length((lane+1)%3-1) * 2.5
	end := topOf(lower).Add(vg.Point{X: 5 * shift})
	above := end.Y + rowGap/2 + shift
	if upper.Max.Y == lower.Max.Y {
		start := topOf(upper).Add(vg.Point{X: 5 * shift})
		return []vg.Point{start, {X: start.X, Y: above}, {X: end.X, Y: above}, end}
	}
	start, down := vg.Point{X: upper.Max.X, Y: upper.Max.Y - headHeight/2}, upper.Max.X+boxGap/2+shift
	if end.X < upper.Min.X {
		start.X, down = upper.Min.X, upper.Min.X-boxGap/2+shift
	}
	between := above
	across := down
	if i := slices.IndexFunc(l.tiers, func(t vg.Rectangle) bool { return t.Min.Y < upper.Min.Y }); lower.Max.Y < l.tiers[i].Min.Y {
		// Tiers need not share their columns, so it changes over between them.
		between, across = l.tiers[i].Min.Y-8+shift, lower.Min.X-boxGap/2+shift
	}
	return []vg.Point{
		start, {X: down, Y: start.Y}, {X: down, Y: between}, {X: across, Y: between}, {X: across, Y: above},
		{X: end.X, Y: above}, end,
	}
}

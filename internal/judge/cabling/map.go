package cabling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// Map is the switches of one network, and the hosts under each.
type Map struct {
	// Network is the name of a subnet or a network, where there are several.
	Network string
	// Sources say what it was made from.
	Sources  []string
	Switches []MapSwitch
	// Cables join places in Switches. Each pair is listed once.
	Cables [][2]int
	// LeftOut counts the switches that are not in the map.
	LeftOut int

	// places finds a switch by any name or address of its.
	places map[string]int
	joined map[[2]int]bool
}

// MapSwitch is a switch, or a group of hosts that seem to share one.
type MapSwitch struct {
	Name string
	// Tier counts the cables to the nearest leaf.
	Tier     int
	IsSilent bool
	Hosts    []Placement
	// plugged counts its hosts, with those that are not in the map.
	plugged int
}

// NewMap returns an empty map.
func NewMap(network string) *Map {
	return &Map{Network: network, places: map[string]int{}, joined: map[[2]int]bool{}}
}

// Cite notes a source of the map.
func (m *Map) Cite(source string) {
	if !slices.Contains(m.Sources, source) {
		m.Sources = append(m.Sources, source)
	}
}

// Switch returns the place of the switch of that name or address, and adds one if there is none.
func (m *Map) Switch(name string) int {
	if _, known := m.places[name]; !known {
		m.places[name] = len(m.Switches)
		m.Switches = append(m.Switches, MapSwitch{Name: name})
	}
	return m.places[name]
}

// Alias gives a switch another name or address, unless a switch has that already.
func (m *Map) Alias(name string, place int) {
	if _, known := m.places[name]; !known && name != "" {
		m.places[name] = place
	}
}

// Find returns the place of the switch at one end of a cable, or -1.
func (m *Map) Find(end results.LinkEnd) int {
	for _, name := range []string{end.Address, end.Name} {
		if place, known := m.places[name]; known && name != "" {
			return place
		}
	}
	return -1
}

// Add puts a host under a switch.
func (m *Map) Add(place int, host Placement) {
	m.Switches[place].Hosts = append(m.Switches[place].Hosts, host)
	m.Switches[place].plugged++
}

// Join adds a cable between two switches.
func (m *Map) Join(a, b int) {
	if pair := [2]int{min(a, b), max(a, b)}; a != b && !m.joined[pair] {
		m.joined[pair], m.Cables = true, append(m.Cables, pair)
	}
}

// Finish sets the tiers, and sorts the switches and their hosts by name. Of each tier it keeps as many switches as
// a picture has room for: first those that findings name, and no leaf that has neither findings nor hosts.
func (m *Map) Finish(findings []results.Finding) {
	const mostLeaves, mostAbove = 256, 64
	m.setTiers()
	isNamed := m.namedBy(findings)
	order := make([]int, len(m.Switches))
	for i, s := range m.Switches {
		order[i] = i
		slices.SortStableFunc(s.Hosts, func(a, b Placement) int { return compareNames(a.Host, b.Host) })
	}
	slices.SortStableFunc(order, func(a, b int) int { return compareNames(m.Switches[a].Name, m.Switches[b].Name) })
	var kept []MapSwitch
	moved, inTier := map[int]int{}, map[int]int{}
	for _, i := range order {
		s, most := m.Switches[i], mostAbove
		if s.Tier == 0 {
			most = mostLeaves
		}
		if !isNamed[i] && (inTier[s.Tier] >= most || s.Tier == 0 && len(s.Hosts) == 0) {
			m.LeftOut++
			continue
		}
		moved[i], kept = len(kept), append(kept, s)
		inTier[s.Tier]++
	}
	cables, places := m.Cables, m.places
	m.Switches, m.Cables, m.places, m.joined = kept, nil, map[string]int{}, map[[2]int]bool{}
	for name, place := range places {
		if now, isKept := moved[place]; isKept {
			m.places[name] = now
		}
	}
	for _, cable := range cables {
		a, hasA := moved[cable[0]]
		if b, hasB := moved[cable[1]]; hasA && hasB {
			m.Join(a, b)
		}
	}
}

func (m *Map) namedBy(findings []results.Finding) map[int]bool {
	isNamed, hosts := map[int]bool{}, map[string]bool{}
	for _, f := range findings {
		if f.Severity == results.SeverityInfo {
			continue
		}
		for _, link := range f.Links {
			isNamed[m.Find(link.Ends[0])], isNamed[m.Find(link.Ends[1])] = true, true
		}
		for _, host := range f.Hosts {
			hosts[host] = hosts[host] || f.Severity == results.SeverityFail
		}
	}
	for i, s := range m.Switches {
		isNamed[i] = isNamed[i] || slices.ContainsFunc(s.Hosts, func(p Placement) bool { return hosts[p.Host] })
	}
	return isNamed
}

func (m *Map) setTiers() {
	neighbors := make([][]int, len(m.Switches))
	for _, c := range m.Cables {
		neighbors[c[0]], neighbors[c[1]] = append(neighbors[c[0]], c[1]), append(neighbors[c[1]], c[0])
	}
	var queue []int
	isPlaced := make([]bool, len(m.Switches))
	for i, s := range m.Switches {
		// A spine may have a few hosts too, such as the subnet manager's. It leads to more switches that have more.
		fuller := 0
		for _, next := range neighbors[i] {
			if m.Switches[next].plugged > s.plugged {
				fuller++
			}
		}
		// A silent switch's hosts cannot be seen, so it is taken for a leaf if it leads to none.
		if s.plugged > 0 && fuller <= s.plugged || s.IsSilent && fuller == 0 {
			queue, isPlaced[i] = append(queue, i), true
		} else {
			m.Switches[i].Tier = 1 // until a way from a leaf is found
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range neighbors[queue[0]] {
			if !isPlaced[next] {
				m.Switches[next].Tier, isPlaced[next] = m.Switches[queue[0]].Tier+1, true
				queue = append(queue, next)
			}
		}
	}
}

// compareNames puts leaf2 before leaf10.
func compareNames(a, b string) int {
	stemA, stemB := strings.TrimRight(a, "0123456789"), strings.TrimRight(b, "0123456789")
	return cmp.Or(cmp.Compare(stemA, stemB), len(a)-len(b), cmp.Compare(a, b))
}

// Map returns the subnet's map, to be finished. It has the site's own hosts, or with all set, every host.
func (s *Subnet) Map(all bool) *Map {
	m, answered := NewMap(s.Source), s.answered()
	m.Cite(string(FromSubnet))
	for _, n := range s.order {
		if n.isSwitch() {
			place := m.Switch(n.name)
			m.Alias(n.GUID, place)
			m.Switches[place].IsSilent = !answered(n)
		}
	}
	for _, c := range s.Cables() {
		at, other := c.ends[0], c.ends[1]
		switch {
		case c.JoinsSwitches():
			m.Join(m.Switch(at.node.name), m.Switch(other.node.name))
		case !at.node.isSwitch():
		case all || other.node.isOurs:
			m.Add(m.Switch(at.node.name), s.placementOf(c))
		default:
			m.Switches[m.Switch(at.node.name)].plugged++
		}
	}
	return m
}

// AddSlurmTree adds the switches that topology.conf has above those that are in the map.
func (s *Site) AddSlurmTree(m *Map) {
	parents := map[string][]string{}
	for _, above := range s.saved.SlurmSwitches {
		for _, name := range above.Switches {
			parents[name] = append(parents[name], above.Name)
		}
	}
	for done := 0; done < len(m.Switches); { // the list grows
		for _, name := range parents[m.Switches[done].Name] {
			m.Join(done, m.Switch(name))
			m.Cite(string(FromSlurm))
		}
		done++
	}
}

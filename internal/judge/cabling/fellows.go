package cabling

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// A subnet may mix speeds by design, and what a port supports says little: it may be more than its cable or its
// peer does. So a cable is compared only with fellows, which show what its own two ends can do.

// fellows counts cables by their rate.
type fellows map[rate]int

type rate struct {
	mbit int
	name string
}

// comparison is a cable beside its fellows, which do not include it.
type comparison struct {
	faster, all int
	// usual is the most common rate of the faster ones, and slowest the lowest of all.
	usual, slowest rate
}

// beside compares a cable that is itself among the fellows.
func (f fellows) beside(c *Cable) comparison {
	var found comparison
	most := 0
	for r, count := range f {
		if r.name == c.Rate() {
			count--
		}
		found.all += count
		if count > 0 && (found.slowest.mbit == 0 || r.mbit < found.slowest.mbit) {
			found.slowest = r
		}
		if r.mbit <= c.Mbit() {
			continue
		}
		found.faster += count
		if cmp.Or(count-most, cmp.Compare(found.usual.name, r.name)) > 0 {
			found.usual, most = r, count
		}
	}
	return found
}

func (c comparison) mostAreFaster() bool { return 2*c.faster > c.all }

// family names a set of fellows.
type family struct {
	// at is the switch that they are plugged into, or nil for the whole subnet.
	at     *node
	trunks bool
	// model and pattern are those of the adapters, such as "0x2c9:0x101b" and "gpu# mlx5_0".
	model, pattern string
	adapters       bool
}

var number = regexp.MustCompile(`\d+`)

// familiesOf returns the adapters of the same model, and those that also have like names.
func familiesOf(adapter *node) (model, alike family) {
	model = family{adapters: true, model: adapter.Model}
	alike = model
	alike.pattern = "unnamed"
	if !factoryName.MatchString(adapter.Description) {
		host, device, _ := strings.Cut(adapter.Description, " ")
		alike.pattern = number.ReplaceAllString(shortName(host), "#") + " " + device
	}
	return model, alike
}

func (f family) on(at *node) family {
	f.at = at
	return f
}

// census holds every family of a subnet.
type census map[family]fellows

func (s *Subnet) census() census {
	all := census{}
	for _, c := range s.Cables() {
		if c.Mbit() == 0 {
			continue
		}
		a, b := c.ends[0].node, c.ends[1].node
		families := []family{{}, {at: a}, {at: b}, {at: a, trunks: true}, {at: b, trunks: true}}
		if !c.JoinsSwitches() {
			model, alike := familiesOf(b)
			families = []family{{}, {at: a}, model, alike, alike.on(a)}
		}
		for _, f := range families {
			if all[f] == nil {
				all[f] = fellows{}
			}
			all[f][rate{c.Mbit(), c.Rate()}]++
		}
	}
	return all
}

// shortfall is a cable that trained below its fellows. It is zero for one that did not.
type shortfall struct {
	// severity is a warning where the rate may be by design.
	severity results.Severity
	seen     string
}

func newShortfall(isSure bool, c *Cable, beside comparison, which string) shortfall {
	seen := fmt.Sprintf("runs at %s, where %s run at %s", c.Rate(), which, beside.usual.name)
	if isSure {
		return shortfall{results.SeverityFail, seen}
	}
	return shortfall{results.SeverityWarn, seen}
}

func (all census) shortfallOf(c *Cable) shortfall {
	if c.Mbit() == 0 {
		return shortfall{}
	}
	found := all.hostShortfall
	if c.JoinsSwitches() {
		found = all.trunkShortfall
	}
	short, whole := found(c), all[family{}].beside(c)
	if short.severity != results.SeverityFail && c.Lanes == 1 && whole.mostAreFaster() {
		return newShortfall(true, c, whole, "most others") // one lane is what a link falls back to
	}
	return short
}

// trunkShortfall blames a cable between switches only if both have faster ones. Older switches have none.
func (all census) trunkShortfall(c *Cable) shortfall {
	var ends [2]comparison
	for i, e := range c.ends {
		ends[i] = all[family{at: e.node, trunks: true}].beside(c)
		if ends[i].all == 0 {
			ends[i] = all[family{at: e.node}].beside(c)
		}
		if ends[i].faster == 0 {
			return shortfall{}
		}
	}
	slower := slices.MinFunc(ends[:], func(a, b comparison) int { return a.usual.mbit - b.usual.mbit })
	isSure := 2*ends[0].faster >= ends[0].all || 2*ends[1].faster >= ends[1].all
	return newShortfall(isSure, c, slower, "others on these switches")
}

// hostShortfall compares a host's cable with those of like adapters in like hosts, on its own switch if it can.
// One model of chip is sold at several speeds, so that alone proves little.
func (all census) hostShortfall(c *Cable) shortfall {
	at := c.ends[0].node
	if all[family{at: at}].beside(c).faster == 0 {
		return shortfall{}
	}
	model, alike := familiesOf(c.ends[1].node)
	near, everywhere := all[alike.on(at)].beside(c), all[alike].beside(c)
	asSlow := near.all - near.faster
	canBeSure := alike.pattern != "unnamed" && everywhere.faster >= 2
	// HDR100 and NDR200 use two lanes, and a splitter cable serves two such hosts.
	isSplit := c.Lanes == 2 && laneMbit[c.Speed] >= laneMbit["HDR"] && asSlow > 0
	switch ofModel := all[model].beside(c); {
	case isSplit:
	case near.all >= 2 && near.mostAreFaster():
		isRare := asSlow == 0 || 4*(asSlow+1) <= near.all+1
		return newShortfall(canBeSure && isRare, c, near, "those of like hosts on this switch")
	case near.all < 2 && asSlow == 0 && everywhere.mostAreFaster():
		return newShortfall(canBeSure, c, everywhere, "those of like hosts")
	case 2*c.Mbit() < ofModel.slowest.mbit:
		return newShortfall(false, c, ofModel, "those of other adapters of this model")
	}
	return shortfall{}
}

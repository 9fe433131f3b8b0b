package switches

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/read/ibdiag"
	"github.com/mpibench/mpibench/results"
)

// discover walks a subnet. One that leaves ports unanswered is walked again, since a busy switch may drop a
// management packet, and a port counts only if it was silent both times.
func (v vantage) discover(ctx context.Context) (results.Subnet, error) {
	walk := func() (results.Subnet, error) {
		a := v.run(ctx, "ibnetdiscover")
		if a.Failure != "" {
			return results.Subnet{}, &toolError{"ibnetdiscover", v, a}
		}
		subnet, err := ibdiag.Topology(a.Output)
		if err != nil {
			return subnet, fmt.Errorf("what ibnetdiscover printed on %s cannot be read: %w", v, err)
		}
		subnet.Source, subnet.Unanswered = v.String(), ibdiag.Unanswered(&subnet, a.Complaints)
		return subnet, nil
	}
	first, err := walk()
	if err != nil || len(first.Unanswered) == 0 {
		return first, err
	}
	second, err := walk()
	second.Unanswered = inBoth(second.Unanswered, first.Unanswered)
	v.nameSilentNodes(ctx, &second)
	return second, err
}

func hasPort(ports []results.SubnetPort, port results.SubnetPort) bool {
	return slices.ContainsFunc(ports, func(p results.SubnetPort) bool { return p.Node == port.Node && p.Port == port.Port })
}

func inBoth(a, b []results.SubnetPort) []results.SubnetPort {
	return slices.DeleteFunc(slices.Clone(a), func(port results.SubnetPort) bool { return !hasPort(b, port) })
}

// nameSilentNodes adds the nodes behind unanswered ports, as far as the subnet manager still remembers them.
func (v vantage) nameSilentNodes(ctx context.Context, s *results.Subnet) {
	ctx, cancel := context.WithTimeout(ctx, v.limit)
	defer cancel()
	lids, isListed := map[string]int{}, map[string]bool{}
	for _, c := range s.Cables {
		lids[c.Ends[0].Node], lids[c.Ends[1].Node] = c.Ends[0].LID, c.Ends[1].LID
	}
	for _, n := range s.Nodes {
		isListed[n.GUID] = true
	}
	for _, near := range s.Unanswered {
		near.LID = lids[near.Node]
		if near.LID == 0 {
			continue
		}
		link := v.run(ctx, "saquery", "LR", fmt.Sprintf("%d/%d", near.LID, near.Port))
		if link.Failure != "" {
			return
		}
		far := ibdiag.FarEnd(link.Output)
		if far.LID == 0 {
			continue
		}
		node, portGUID, found := ibdiag.Node(v.run(ctx, "saquery", "NR", strconv.Itoa(far.LID)).Output)
		if !found {
			continue
		}
		if !isListed[node.GUID] {
			s.Nodes, isListed[node.GUID] = append(s.Nodes, node), true
		}
		far.Node, far.GUID = node.GUID, portGUID
		s.Cables = append(s.Cables, results.Cable{Ends: [2]results.SubnetPort{near, far}})
	}
}

// reading is a subnet's error counters at one time.
type reading struct {
	ibdiag.Counters
	at time.Time
	// missed are the ports behind which this walk got no answer, and unanswered those where two walks got none.
	missed, unanswered []results.SubnetPort
}

// readCounters tries once more if anything is silent that was not before.
func (v vantage) readCounters(ctx context.Context, s *results.Subnet) (reading, error) {
	read := func() (reading, error) {
		// The site's thresholds would hide small counts. --skip-sl spares the subnet manager a query for every path.
		at, a := time.Now(), v.run(ctx, "ibqueryerrors", "--skip-sl", "--threshold-file", os.DevNull)
		counters, err := ibdiag.ReadCounters(a.Output, a.Complaints) // it exits with 1 if any count is not zero
		if err != nil {
			a.Failure = cmp.Or(a.Failure, err.Error())
			return reading{}, &toolError{"ibqueryerrors", v, a}
		}
		return reading{Counters: counters, at: at, missed: ibdiag.Unanswered(s, a.Complaints)}, nil
	}
	first, err := read()
	if err != nil || len(inBoth(first.missed, s.Unanswered)) == len(first.missed) {
		return first, err
	}
	second, err := read()
	second.unanswered = inBoth(second.missed, first.missed)
	return second, err
}

// record saves how the counters rose between two readings. A port that either missed is left out, since its old
// counts would look new.
func record(s *results.Subnet, before, after reading) {
	graph := cabling.Index(s)
	reachedBefore, reachedAfter := graph.Reached(before.missed), graph.Reached(after.missed)
	uncounted := map[string]bool{}
	for i := range s.Cables {
		for j := range s.Cables[i].Ends {
			port := &s.Cables[i].Ends[j]
			if !reachedBefore[port.Node] || !reachedAfter[port.Node] ||
				before.FailedLIDs[port.LID] || after.FailedLIDs[port.LID] {
				uncounted[port.Node] = true
				continue
			}
			port.Errors, port.Rises = after.Of(*port), rises(before.Of(*port), after.Of(*port))
		}
	}
	for i, n := range s.Nodes {
		s.Nodes[i].Uncounted = uncounted[n.GUID]
	}
	for _, port := range after.unanswered {
		if !hasPort(s.Unanswered, port) {
			s.Unanswered = append(s.Unanswered, port)
		}
	}
	s.Watched = after.at.Sub(before.at)
}

// rises has nothing for a counter that fell, which someone else has reset.
func rises(before, after map[string]uint64) map[string]uint64 {
	var rose map[string]uint64
	for name, count := range after {
		if count > before[name] {
			if rose == nil {
				rose = map[string]uint64{}
			}
			rose[name] = count - before[name]
		}
	}
	return rose
}

// readRoutes reads the forwarding tables of the switches that these ports belong to, a few at a time.
// A table that cannot be read is left empty, so that it is not asked for again.
func (v vantage) readRoutes(ctx context.Context, s *results.Subnet, switches []results.SubnetPort) error {
	const atOnce = 4
	lids := map[string]int{}
	for _, port := range switches {
		lids[port.Node] = port.LID
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, n := range s.Nodes {
		if lid, wanted := lids[n.GUID]; wanted {
			group.Go(func() error {
				a := v.run(ctx, "ibroute", "-n", strconv.Itoa(lid))
				s.Nodes[i].Routes = append([]byte{}, ibdiag.Routes(a.Output)...)
				if a.Failure != "" {
					return &toolError{"ibroute", v, a}
				}
				return nil
			})
		}
	}
	return group.Wait()
}

package routed

import "slices"

// SharedRouter is a router above the leaves that several bad cables seem to be plugged into.
type SharedRouter struct {
	// Addresses are its ends of those cables.
	Addresses []string
	Cables    int
	// HasSoundLink is set if some flow through it did well. Otherwise any of its cables may be the bad ones.
	HasSoundLink bool
}

// routers numbers the routers at the near and the far end of each link. Addresses do not tell which ports belong to
// one router, but a route enters by one link the router that it leaves by the next.
func (g *graph) routers() func(id linkID, end int) int {
	parent := make([]int, 2*len(g.links))
	for i := range parent {
		parent[i] = i
	}
	root := func(id linkID, end int) int {
		at := 2*int(id) + end
		for parent[at] != at {
			parent[at] = parent[parent[at]]
			at = parent[at]
		}
		return at
	}
	for i := range g.samples {
		for _, t := range g.samples[i].trips {
			for hop := 1; t.isWhole && hop < len(t.links); hop++ {
				entered, left := root(t.links[hop-1], 1), root(t.links[hop], 0)
				parent[entered] = left
			}
		}
	}
	return root
}

// findShared sets the Router of the faults whose cable shares one with another's.
func (q *Inquiry) findShared(faults []Fault) {
	if len(faults) < 2 {
		return
	}
	type key struct {
		router int
		survey *survey
	}
	routerAt, shared, ends := q.routers(), map[key]*SharedRouter{}, make([][]key, len(faults))
	for i, f := range faults {
		if len(f.Cables) != 1 {
			continue
		}
		_, isOutward := q.cableOf(f.link)
		addresses := f.Cables[0].Ends
		if !isOutward {
			slices.Reverse(addresses[:])
		}
		for end, leaf := range q.links[f.link].leaves {
			if leaf != noLeaf {
				continue
			}
			k := key{routerAt(f.link, end), f.survey}
			if shared[k] == nil {
				shared[k] = &SharedRouter{}
			}
			r := shared[k]
			r.Addresses = slices.Compact(slices.Sorted(slices.Values(append(r.Addresses, addresses[end]))))
			r.Cables++
			ends[i] = append(ends[i], k)
		}
	}
	for k, r := range shared {
		for id := range linkID(len(q.links)) {
			isThere := routerAt(id, 0) == k.router || routerAt(id, 1) == k.router
			r.HasSoundLink = r.HasSoundLink || isThere && k.survey.records[id].hasPassed()
		}
	}
	for i := range faults {
		for _, k := range ends[i] {
			if shared[k].Cables > 1 {
				faults[i].Router = shared[k]
			}
		}
	}
}

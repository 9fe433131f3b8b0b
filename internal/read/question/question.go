// Package question reads the files that advise is given, and makes its question of them.
package question

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// Inputs are what the user typed. A number that is zero was not given.
type Inputs struct {
	// Profiles are workloads by path or by an example's name. RDMAProfiles are the same job, measured on RDMA.
	Profiles, RDMAProfiles []string
	// CountsFrom is the same job on more ranks, if it is to be projected.
	CountsFrom string
	// Nodes spreads a workload that ran on one host, or that does not say.
	Nodes          int
	Standard, RDMA Source
	// Question holds the rest: ProfiledOn, CPUSpeed, Deadline, and the costs that both kinds of price share.
	advise.Question
}

// Source is a network, and the price of a node on it.
type Source struct {
	// Name is a result's path, a reference's name or a rate and a latency, and Path picks one of a result's paths.
	Name, Path            string
	HourlyPrice, Purchase float64
}

// Answer reads the inputs, and decides their question.
func (in Inputs) Answer() (*advise.Advice, error) {
	q, err := in.load()
	if err != nil {
		return nil, err
	}
	return q.Answer()
}

func (in Inputs) load() (q advise.Question, err error) {
	q = in.Question
	q.Prices.Purchase = in.Standard.Purchase+in.RDMA.Purchase > 0
	if q.Prices.Purchase && in.Standard.HourlyPrice+in.RDMA.HourlyPrice > 0 {
		return q, errors.New("give prices for an hour (--standard-price, --rdma-price) " +
			"or to buy (--standard-purchase, --rdma-purchase), not both")
	}
	q.Prices.Standard = cmp.Or(in.Standard.HourlyPrice, in.Standard.Purchase)
	q.Prices.RDMA = cmp.Or(in.RDMA.HourlyPrice, in.RDMA.Purchase)
	if len(in.Profiles) == 0 {
		in.Profiles = workload.Examples()[:1]
	}
	var failed [5]error
	if in.CountsFrom != "" {
		q.Counts, failed[4] = workload.Load(in.CountsFrom)
	}
	q.Workloads, failed[0] = loadWorkloads(in.Profiles, in.Nodes)
	q.OnRDMA, failed[1] = loadWorkloads(in.RDMAProfiles, in.Nodes)
	q.Standard, failed[2] = loadNetwork(advise.Standard, in.Standard, in.RDMA)
	q.RDMA, failed[3] = loadNetwork(advise.RDMA, in.RDMA, in.Standard)
	if err := cmp.Or(failed[:]...); err != nil {
		return q, err
	}
	if q.Counts != nil && in.Nodes != 0 && q.Workloads[0].Local {
		return q, errors.New("with --counts, a node holds as many ranks as the profiled host did; leave out --nodes")
	}
	return q, nil
}

func loadWorkloads(paths []string, nodes int) (all []*workload.Workload, err error) {
	for _, path := range paths {
		w, err := workload.Load(path)
		if err == nil {
			err = w.Place(nodes)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// loadNetwork reads the network in one role. Without a name, it comes from the other role's result
// if that measured it, and otherwise from the default reference.
func loadNetwork(role advise.Role, source, other Source) (*advise.Network, error) {
	name, path := source.Name, results.Path(strings.ToLower(source.Path))
	borrowed := name == ""
	if borrowed {
		name = other.Name
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if path != "" {
			return nil, fmt.Errorf("--%s-path picks a path in a result, and --%s names none that exists", role, role)
		}
		if borrowed {
			name = advise.DefaultReference(role)
		}
		network, err := advise.FromName(name)
		if err != nil {
			return nil, fmt.Errorf("--%s: %s does not exist, and %w", role, name, err)
		}
		return network, nil
	}
	result, err := read.Result(name)
	if err != nil {
		return nil, err
	}
	if !borrowed || path != "" {
		return advise.FromResult(result, role, path)
	}
	if network, ok := advise.Genuine(result, role); ok {
		return network, nil
	}
	return advise.FromReference(advise.DefaultReference(role))
}

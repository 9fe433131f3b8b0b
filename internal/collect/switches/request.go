package switches

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/judge/cabling"
	"github.com/mpibench/mpibench/internal/read/ibdiag"
	"github.com/mpibench/mpibench/internal/read/slurmtree"
	"github.com/mpibench/mpibench/results"
)

// Request is what the user asked to know of the switches. LLDP and Slurm's own topology.conf need no asking.
type Request struct {
	// Live is set to query the InfiniBand subnets.
	Live bool
	// given holds the files that the user named.
	given results.Cabling
}

// AddFlags adds the flags that set a request. Files are read at once, so that a bad one is refused before any work.
func (r *Request) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.Live, "switches", false, "also check the InfiniBand switches and cables; it only reads, and needs root")
	flags.Func("ibnetdiscover", "check the subnet in this saved `file`, in place of --switches; may be repeated",
		func(path string) error {
			subnet, err := ibdiag.ReadFile(path)
			r.given.Subnets = append(r.given.Subnets, subnet)
			return err
		})
	flags.Func("topology-conf", "Slurm's topology `file`, to compare with the cabling (default: beside slurm.conf)",
		func(path string) (err error) {
			r.given.SlurmFile = path
			r.given.SlurmSwitches, err = slurmtree.Read(path)
			return err
		})
}

// WantsSubnets reports whether the user asked about InfiniBand.
func (r Request) WantsSubnets() bool { return r.Live || len(r.given.Subnets) > 0 }

// newWatch starts from the files. The site's own topology.conf was not asked for, so a bad one is only noted.
func (r Request) newWatch(hosts []results.Host) *watch {
	w := &watch{hosts: hosts, saved: &r.given}
	if r.given.SlurmFile != "" {
		return w
	}
	// The last is where slurmd keeps the files of a cluster that runs without any of its own.
	folders := []string{"/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf"}
	if conf := os.Getenv("SLURM_CONF"); conf != "" {
		folders = []string{filepath.Dir(conf)}
	}
	for _, folder := range folders {
		path := filepath.Join(folder, "topology.conf")
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if listed, err := slurmtree.Read(path); err == nil {
			w.saved.SlurmFile, w.saved.SlurmSwitches = path, listed
		} else if !errors.Is(err, slurmtree.ErrNoSwitches) {
			w.problems = append(w.problems, results.Finding{
				Severity: results.SeverityInfo, Code: cabling.Unread, Hosts: []string{},
				Message: fmt.Sprintf("Slurm's topology.conf was not used: %v.", err),
				Advice:  "Mend it, or name another with --topology-conf.",
			})
		}
		break
	}
	return w
}

// ownVantages returns the active InfiniBand ports of the host that this process runs on. If it shows none, the
// tools may still find one, or else say what is missing.
func ownVantages(host results.Host, limit time.Duration) []vantage {
	var places []vantage
	for _, port := range cabling.InfiniBandPorts(host) {
		places = append(places, vantage{host: host.Name, port: port, limit: limit})
	}
	if len(places) == 0 {
		return []vantage{{host: host.Name, limit: limit}}
	}
	return places
}

// Look says how one host examines the switches.
type Look struct {
	// IsHere is set where the host is the one that this process runs on.
	IsHere bool
	// Device names the only adapter to ask through, as NAME[:PORT].
	Device string
	// Watch is the time between the readings of the counters, and Limit is how long each program may take.
	Watch, Limit time.Duration
}

// Survey adds a host's switch ports to it. It returns the rest of the cabling, and what could not be read.
func (r Request) Survey(ctx context.Context, host *results.Host, look Look) (*results.Cabling, []results.Finding) {
	if look.IsHere {
		ownNeighbors(ctx).addTo(host)
	}
	w := r.newWatch([]results.Host{*host})
	if !r.Live {
		return w.saved, w.problems
	}
	places := slices.DeleteFunc(ownVantages(*host, look.Limit), func(v vantage) bool {
		return look.Device != "" && v.port.Device != "" && v.port.Device != look.Device && v.port.Name() != look.Device
	})
	if len(places) == 1 {
		w.discover(ctx, places, nil)
	} else {
		w.discover(ctx, nil, places)
	}
	w.begin(ctx)
	if len(w.live) > 0 {
		select {
		case <-time.After(look.Watch):
		case <-ctx.Done():
		}
	}
	w.end(ctx)
	return w.saved, w.problems
}

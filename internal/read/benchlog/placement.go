package benchlog

import (
	"cmp"

	"github.com/mpibench/mpibench/internal/base/hostlist"
)

// placement counts ranks and hosts. Zero is unknown.
type placement struct{ ranks, hosts int }

// roster counts the ranks that a log lists one by one.
type roster struct {
	ranks int
	hosts map[string]bool
}

func (r *roster) add(host string, ranks int) {
	if r.hosts == nil {
		r.hosts = map[string]bool{}
	}
	r.hosts[host] = true
	r.ranks = min(r.ranks+ranks, MaxRanks)
}

func (r *roster) placement() placement { return placement{r.ranks, len(r.hosts)} }

// launcherOptions holds the spellings of a launcher's options. The same letter differs in meaning between launchers.
type launcherOptions struct{ ranks, hosts, ranksPerHost, hostList string }

var mpirunOptions = launcherOptions{
	ranks:        "-np --np -n --n",
	ranksPerHost: "-N -npernode --npernode -ppn --ppn -perhost",
	hostList:     "-H -host --host -hosts --hosts",
}

var launchers = map[string]launcherOptions{
	"mpirun": mpirunOptions, "mpiexec": mpirunOptions, "mpiexec.hydra": mpirunOptions, "mpirun_rsh": mpirunOptions,
	"mpirun.openmpi": mpirunOptions, "mpirun.mpich": mpirunOptions, "mpiexec.openmpi": mpirunOptions,
	"mpiexec.mpich": mpirunOptions, "orterun": mpirunOptions, "prterun": mpirunOptions,
	"srun": {
		ranks: "-n --ntasks", hosts: "-N --nodes", ranksPerHost: "--ntasks-per-node --tasks-per-node",
		hostList: "-w --nodelist",
	},
	"flux":  {ranks: "-n --ntasks", hosts: "-N --nodes", ranksPerHost: "--tasks-per-node"},
	"aprun": {ranks: "-n", ranksPerHost: "-N"},
}

var ranksPerNode = lazy(`^ppr:(\d+):node`)

// place returns the counts that follow from a launcher's options, and the hosts if it names two for one rank each.
func (o launcherOptions) place(words []string) (placement, hostPair) {
	p := placement{countOption(words, o.ranks), countOption(words, o.hosts)}
	perHost := countOption(words, o.ranksPerHost)
	mapping, _ := option(words, "--map-by -map-by")
	if m := ranksPerNode().FindStringSubmatch(mapping); m != nil {
		perHost = rankCount(m[1])
	}
	list, _ := option(words, o.hostList)
	hosts, _ := hostlist.Parse(list) // a list that cannot be read, such as a variable, says nothing
	slots := 0
	for _, h := range hosts {
		slots += max(h.Slots, 1)
	}
	switch {
	case p.ranks == 0 && perHost > 0:
		p.hosts = cmp.Or(p.hosts, len(hosts))
		p.ranks = min(p.hosts*perHost, MaxRanks)
	case p.hosts > 0:
	case perHost > 0:
		p.hosts = (p.ranks + perHost - 1) / perHost
	case len(hosts) == 1 || p.ranks == slots || p.ranks == 0: // with spare slots, the last hosts may get no rank
		p.hosts = len(hosts)
	}
	if p.hosts == 2 && slots == 2 && len(hosts) == 2 {
		return p, hostPair{from: hosts[0].Name, to: hosts[1].Name}
	}
	return p, hostPair{}
}

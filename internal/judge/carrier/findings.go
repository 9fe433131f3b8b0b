package carrier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// slowShare is a share of the bare verbs bandwidth that no library on RDMA should fall below.
const slowShare = 0.5

// networks are the kinds that a carrier can be, fastest first.
var networks = []results.Path{results.PathShm, results.PathRDMA, results.PathTCP}

// Findings says which network carried MPI's traffic, and how much of the native paths' speed MPI
// reached: once for the points within a host, and once for those between hosts.
func Findings(r *results.Result) []results.Finding {
	var findings []results.Finding
	for _, between := range []bool{false, true} {
		if s := newScope(r, between); len(s.library) > 0 {
			findings = append(findings, s.finding())
		}
	}
	return findings
}

// scope is the measured points of a result that lie within one host, or those that do not.
type scope struct {
	between bool
	// alone is set where no other path was asked for.
	alone bool
	// library holds the points that MPI carried, and native those of each path that is a network itself.
	library []*results.Point
	native  map[results.Path][]*results.Point
	// hosts are those that MPI's points ran on.
	hosts []results.Host
}

func newScope(r *results.Result, between bool) scope {
	s := scope{between: between, native: map[results.Path][]*results.Point{}}
	s.alone = !slices.ContainsFunc(r.Points, func(p results.Point) bool { return !IsLibrary(p.Path) })
	used := map[string]bool{}
	for i := range r.Points {
		p := &r.Points[i]
		if _, measured := p.Figure(); !measured || p.Origin.Tool != "mpibench" || (p.Hosts > 1) != between {
			continue
		}
		if !IsLibrary(p.Path) {
			s.native[p.Path] = append(s.native[p.Path], p)
			continue
		}
		s.library = append(s.library, p)
		at := slices.IndexFunc(r.Launches, func(l results.Launch) bool { return l.ID == p.Samples[0].Launch })
		if at >= 0 {
			for _, rank := range r.Launches[at].Ranks {
				used[rank.Host] = used[rank.Host] || p.Participants == nil || slices.Contains(p.Participants, rank.Rank)
			}
		}
	}
	s.hosts = slices.DeleteFunc(slices.Clone(r.Hosts), func(h results.Host) bool { return !used[h.Name] })
	return s
}

func carrierOf(points []*results.Point) results.Carrier {
	var carriers []results.Carrier
	for _, p := range points {
		carriers = append(carriers, p.Carrier)
	}
	return Agree(carriers...)
}

func (s scope) finding() results.Finding {
	used, ownTCP := carrierOf(s.library), carrierOf(s.native[results.PathTCP])
	f := results.Finding{Severity: results.SeverityWarn, Hosts: []string{}, Message: s.describe(used)}
	for _, host := range s.hosts {
		f.Hosts = append(f.Hosts, host.Name)
	}
	overTCP := used.Network == results.PathTCP
	share, compared := s.bandwidthShare(results.PathRDMA)
	switch {
	case overTCP && s.between && s.haveNetworkDirect():
		f.Code = "mpi-tcp-fallback"
		f.Message += " These hosts have a NetworkDirect provider, which MS-MPI did not use."
		f.Advice = "Check that Get-NetAdapterRdma shows the adapter as enabled, that MSMPI_DISABLE_ND is not set, " +
			"and that MPICH_NETMASK does not leave out its subnet."
	case overTCP && !s.between:
		f.Code = "mpi-no-shared-memory"
		f.Message += " Ranks on one host should use shared memory."
		f.Advice = "Look for a setting that leaves it out (OMPI_MCA_btl or --mca btl, UCX_TLS, I_MPI_FABRICS, " +
			"MPIR_CVAR_NOLOCAL, MSMPI_DISABLE_SHM), and check that /dev/shm has room."
	case overTCP && s.haveRDMA():
		f.Code = "mpi-tcp-fallback"
		f.Message += " These hosts have active RDMA ports, which MPI did not use."
		f.Advice = "Check that the library was built with UCX or libfabric, that no setting (OMPI_MCA_pml, UCX_TLS, " +
			"FI_PROVIDER) leaves RDMA out, and the locked-memory limit, which mpibench doctor shows."
	case overTCP && used.LineRateMbit > 0 && used.LineRateMbit < ownTCP.LineRateMbit:
		f.Code = "mpi-slow-interface"
		f.Message += fmt.Sprintf(" %s runs at %s, but these hosts also share %s at %s.",
			used.Device, units.BitRate(float64(used.LineRateMbit)),
			ownTCP.Device, units.BitRate(float64(ownTCP.LineRateMbit)))
		f.Advice = "Name " + ownTCP.Device + " in OMPI_MCA_btl_tcp_if_include, UCX_NET_DEVICES or FI_TCP_IFACE."
	case s.between && compared && share < slowShare && !carrierOf(s.native[results.PathRDMA]).Software:
		f.Code = "mpi-slow"
		f.Advice = "Check which adapter the library picks (UCX_NET_DEVICES, FI_PROVIDER), " +
			"and that ranks run on CPUs near it."
	default:
		f.Severity, f.Code = results.SeverityInfo, "mpi-network"
		if s.alone {
			f.Advice = "To see how much of the link's speed MPI reaches, measure both: " +
				"--path mpi," + string(s.bestPath()) + "."
		}
	}
	return f
}

func (s scope) bestPath() results.Path {
	switch {
	case !s.between:
		return results.PathShm
	case s.haveRDMA(results.PortInfiniBand, results.PortRoCE, results.PortIWARP, results.PortSoftware):
		return results.PathRDMA
	}
	return results.PathTCP
}

// haveRDMA reports whether every host has an active port that MPI could use, of any kind or of one of these.
func (s scope) haveRDMA(kinds ...string) bool {
	for _, host := range s.hosts {
		if !slices.ContainsFunc(host.RDMAPorts, func(p results.RDMAPort) bool {
			return p.State == results.PortActive && (kinds == nil || slices.Contains(kinds, p.Kind)) &&
				!p.ManagesSwitch && !acceleratesEthernet(host, p)
		}) {
			return false
		}
	}
	return len(s.hosts) > 0
}

func (s scope) haveNetworkDirect() bool {
	lacks := func(h results.Host) bool { return h.Windows == nil || len(h.Windows.NetworkDirect) == 0 }
	return len(s.hosts) > 0 && !slices.ContainsFunc(s.hosts, lacks)
}

// acceleratesEthernet recognises Azure's Ethernet adapter, which shows as an RDMA device and carries no RDMA.
func acceleratesEthernet(host results.Host, port results.RDMAPort) bool {
	named := func(name string) results.Interface {
		if at := slices.IndexFunc(host.Interfaces, func(i results.Interface) bool { return i.Name == name }); at >= 0 {
			return host.Interfaces[at]
		}
		return results.Interface{}
	}
	own := named(port.Interface)
	return own.Driver == "hv_netvsc" || named(own.Master).Driver == "hv_netvsc"
}

// describe gives a sentence such as "Between hosts, MPI reaches 31% of this link's RDMA bandwidth;
// its traffic went over eth0 as TCP."
func (s scope) describe(used results.Carrier) string {
	place, whose := "Within a host", "the host's"
	if s.between {
		place, whose = "Between hosts", "this link's"
	}
	var reaches, takes []string
	for _, path := range networks {
		name := networkName(results.Carrier{Network: path, Software: carrierOf(s.native[path]).Software})
		if share, ok := s.bandwidthShare(path); ok {
			reaches = append(reaches, fmt.Sprintf("%.0f%% of %s %s bandwidth", 100*share, whose, name))
			whose = "its"
		}
		if factor, ok := s.latencyFactor(path); ok {
			takes = append(takes, fmt.Sprintf("%.1f times the %s latency", factor, name))
		}
	}
	subject, sentence := "MPI's", place+", "
	switch {
	case reaches != nil:
		subject, sentence = "its", sentence+"MPI reaches "+strings.Join(reaches, " and ")+"; "
	case takes != nil:
		subject, sentence = "its", sentence+"MPI has "+strings.Join(takes, " and ")+"; "
	}
	switch used.Network {
	case "":
		return sentence + "mpibench could not tell which network carried " + subject + " traffic."
	case results.PathShm:
		return sentence + subject + " traffic went through shared memory."
	}
	return fmt.Sprintf("%s%s traffic went over %s as %s.", sentence, subject, used.Device, networkName(used))
}

func networkName(c results.Carrier) string {
	switch {
	case c.Network == results.PathShm:
		return "shared-memory"
	case c.Software:
		return "software RDMA"
	}
	return strings.ToUpper(string(c.Network))
}

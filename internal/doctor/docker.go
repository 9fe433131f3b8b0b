package doctor

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// dockerDefault is the subnet that Docker gives its bridge unless it is told otherwise.
var dockerDefault = netip.MustParsePrefix("172.17.0.0/16")

// dockerBridge matches docker0, and the bridges of networks that users define.
var dockerBridge = regexp.MustCompile(`^(docker.*|br-[0-9a-f]{12})$`)

const dockerAdvice = `Move Docker to another range, with "bip" and "default-address-pools" in /etc/docker/daemon.json.`

// subnetsOf returns an interface's addresses that other hosts could be given.
func subnetsOf(f results.Interface) []netip.Prefix {
	var subnets []netip.Prefix
	for _, text := range f.Addresses {
		if cidr, err := netip.ParsePrefix(text); err == nil && cidr.Addr().IsGlobalUnicast() {
			subnets = append(subnets, cidr)
		}
	}
	return subnets
}

func checkDocker(e *exam) string {
	bridges, inDefault, shared := tally{}, tally{}, tally{}
	var used []netip.Addr
	for _, h := range e.hosts {
		for _, f := range h.Interfaces {
			for _, cidr := range subnetsOf(f) {
				switch {
				case f.State == "down":
				case dockerBridge.MatchString(f.Name):
					bridges.add(h.Name, cidr.Masked().String())
					shared.add(h.Name, f.Name+" has "+cidr.Addr().String())
				case dockerDefault.Contains(cidr.Addr()):
					inDefault.add(h.Name, f.Name)
					fallthrough
				default:
					used = append(used, cidr.Addr())
				}
			}
		}
	}
	slices.SortFunc(used, netip.Addr.Compare)
	for _, g := range bridges.groups() {
		subnet := netip.MustParsePrefix(g.value)
		if i, _ := slices.BinarySearchFunc(used, subnet.Addr(), netip.Addr.Compare); i < len(used) && subnet.Contains(used[i]) {
			e.add(fail, "docker-subnet", g.hosts, fmt.Sprintf("On %s, Docker's bridge takes %s, which holds the cluster's address %s. "+
				"Traffic for that range can go to the bridge in place of the network.", list(g.hosts), subnet, used[i]), dockerAdvice)
		}
	}
	if len(e.findings) == 0 {
		for _, g := range inDefault.groups() {
			e.add(info, "docker-subnet", g.hosts, fmt.Sprintf("On %s, %s is in %s, which Docker takes by default.", list(g.hosts), g.value, dockerDefault),
				"Before starting Docker on these hosts, give it another range.")
		}
	}
	for _, g := range shared.groups() {
		if name, _, _ := strings.Cut(g.value, " "); len(g.hosts) > 1 {
			e.add(warn, "shared-address", g.hosts, fmt.Sprintf("On each of %s, %s. Open MPI can try to reach a peer there, and hang.", list(g.hosts), g.value),
				"Set OMPI_MCA_btl_tcp_if_exclude=lo,"+name+", or name the interface to use.")
		}
	}
	switch {
	case len(e.hosts) == 0:
		return ""
	case len(bridges) == 0:
		return "no Docker bridge"
	}
	return bridges.String()
}

package fabric

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/results"
)

// fullMember is the bit of a P_Key that lets a port talk to all of its partition.
// Two limited members cannot talk to each other.
const fullMember = 0x8000

// option is a port with a GID and a P_Key: one way for a rank to be addressed.
type option struct {
	port *results.RDMAPort
	gid  results.GID
	pkey results.PKey // its Key is 0 where the port shows none
	// Ranks can connect only if their protocols are equal. They probably share a wire if their segments are too.
	protocol, segment string
	// selected is set where --interface names the option's interface or address.
	selected bool
}

func optionsOf(host results.Host, ports []results.RDMAPort, network results.Network, want selector) []option {
	var options []option
	addresses := addressesOf(host)
	for i := range ports {
		for _, gid := range usableGIDs(host, ports[i], network) {
			o := option{port: &ports[i], gid: gid}
			ip := gidAddress(gid).Unmap()
			iface := cmp.Or(gid.Interface, o.port.Interface)
			o.selected = want.names(iface, ip)
			if o.port.LinkLayer == infiniBand {
				o.selected = slices.ContainsFunc(addresses, func(a address) bool {
					return a.iface.Name == iface && want.names(iface, a.cidr.Addr())
				})
				options = append(options, o.inPartitions()...)
				continue
			}
			o.protocol = cmp.Or(gid.Type, "RoCE") + " over " + family(ip)
			if isIWARP(ports[i]) {
				o.protocol = results.PortIWARP + " over " + family(ip)
			}
			k := slices.IndexFunc(addresses, func(a address) bool { return a.cidr.Addr() == ip })
			if k >= 0 && ip.IsGlobalUnicast() {
				o.segment = addresses[k].cidr.Masked().String()
			}
			options = append(options, o)
		}
	}
	slices.SortStableFunc(options, func(a, b option) int {
		return cmp.Or(a.tier()-b.tier(), falseFirst(b.selected, a.selected), falseFirst(a.linkLocal(), b.linkLocal()),
			b.port.SpeedMbit-a.port.SpeedMbit, a.gidRank()-b.gidRank(), falseFirst(a.limited(), b.limited()))
	})
	return options
}

// inPartitions gives an InfiniBand option for each of the port's P_Keys.
func (o option) inPartitions() []option {
	prefix := "fe80::/64" // the default
	if ip := gidAddress(o.gid); ip.IsValid() {
		prefix = netip.PrefixFrom(ip, 64).Masked().String()
	}
	if o.port.ManagerLID != 0 { // separate fabrics often all keep the default prefix
		o.segment = fmt.Sprint(o.port.ManagerLID)
	}
	options := make([]option, max(len(o.port.PKeys), 1))
	for i := range options {
		if len(o.port.PKeys) > 0 {
			o.pkey = o.port.PKeys[i]
		}
		o.protocol = fmt.Sprintf("%s subnet %s partition %#04x", o.port.Kind, prefix,
			cmp.Or(o.pkey.Key, 0xffff)|fullMember)
		options[i] = o
	}
	return options
}

func family(ip netip.Addr) string {
	switch {
	case !ip.IsGlobalUnicast() && ip.Is4():
		return "link-local IPv4"
	case !ip.IsGlobalUnicast():
		return "link-local IPv6"
	case ip.Is4():
		return "IPv4"
	}
	return "IPv6"
}

func (o option) limited() bool { return o.pkey.Key != 0 && o.pkey.Key&fullMember == 0 }

// tier puts InfiniBand before RoCE at any rate. Many Ethernet adapters are RDMA devices whether
// or not their network carries RoCE, while an active InfiniBand port was cabled on purpose.
func (o option) tier() int {
	kind := o.port.Kind
	if kind == results.PortIWARP {
		kind = results.PortRoCE
	}
	return slices.Index([]string{results.PortInfiniBand, results.PortOmniPath, results.PortRoCE, results.PortSoftware},
		kind)
}

// gidRank is lowest for the best GID: routable, then RoCE v2, then IPv4.
func (o option) gidRank() int {
	ip := gidAddress(o.gid).Unmap()
	return 4*count(o.linkLocal()) + 2*count(o.gid.Type == roceV1) + count(!ip.Is4())
}

// linkLocal reports a RoCE GID that the kernel made up. A port with no other was never configured for traffic.
func (o option) linkLocal() bool {
	return o.port.LinkLayer == ethernet && !gidAddress(o.gid).Unmap().IsGlobalUnicast()
}

// choice describes the option. named is whether the user gave its device, and otherPorts counts the other usable ports.
func (o option) choice(named bool, otherPorts int) results.RDMAChoice {
	c := results.RDMAChoice{
		Device: o.port.Device, Port: o.port.Port, LinkLayer: o.port.LinkLayer, Driver: o.port.Driver,
		Software: o.port.Kind == results.PortSoftware,
		GIDIndex: o.gid.Index, GID: o.gid.Address, GIDType: o.gid.Type, PKeyIndex: o.pkey.Index,
	}
	kind := o.port.Kind
	if c.Software {
		kind = "software " + cmp.Or(o.port.Emulates, results.PortRoCE)
	} else if o.port.SpeedMbit > 0 {
		kind += " at " + units.BitRate(float64(o.port.SpeedMbit))
	}
	switch {
	case named:
		c.Reason = kind + ", named by --device"
	case otherPorts == 0:
		c.Reason = kind + ", the only usable port"
	default:
		c.Reason = fmt.Sprintf("%s, the best of %d usable ports by link layer, rate and shared subnet", kind,
			otherPorts+1)
	}
	if isIWARP(*o.port) {
		c.IWARP, c.Address, c.GID = true, c.GID, ""
		c.Reason += "; it connects through rdma_cm"
		if c.Address != "" {
			c.Reason += ", at " + c.Address
		}
	} else if o.port.LinkLayer == ethernet {
		c.Reason += fmt.Sprintf("; GID %d is %s", o.gid.Index, o.protocol)
	}
	if o.pkey.Key != 0 {
		c.PKey = fmt.Sprintf("%#04x", o.pkey.Key)
		membership := map[bool]string{false: "full", true: "only limited"}[o.limited()]
		c.Reason += fmt.Sprintf("; P_Key %s has %s membership", c.PKey, membership)
	}
	if o.port.Kind == results.PortOmniPath {
		c.Reason += "; MPI libraries bypass verbs on Omni-Path, so --path ofi shows what applications get"
	}
	return c
}

package traffic

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// confirmedShare is how much of the payload an interface must count. It counts headers as well.
const confirmedShare = 0.9

// Claim is what a host should have sent and received through one interface, in bytes of payload.
type Claim struct {
	Interface      string
	Sent, Received uint64
}

// Detour is traffic that went through another interface than the one it was meant for.
type Detour struct {
	Host, Interface string
	// SentBy and ReceivedBy name the interface that was used instead. Each is empty for a direction that was right.
	SentBy, ReceivedBy string
	// Advice is the fix.
	Advice string
}

// FindDetour checks a claim against the rises of the host's counters, both ways. It needs evidence of a detour:
// the interface counted too little, and another counted enough to explain it. Silent counters prove nothing.
func FindDetour(host results.Host, claim Claim, changes []results.Counter) (Detour, bool) {
	usedInstead := func(counter string, payload uint64) string {
		rises := map[string]float64{}
		for _, c := range changes {
			if c.Host == host.Name && c.Name == counter {
				rises[c.Device] = float64(c.Value)
			}
		}
		if rises[claim.Interface] >= confirmedShare*float64(payload) {
			return ""
		}
		other, most := "", carried*(float64(payload)-rises[claim.Interface])
		for _, face := range host.Interfaces {
			// The members of a bond or bridge have no address, and count its bytes again.
			ownsTraffic := face.Kind != "loopback" && face.Master == "" && len(face.Addresses) > 0
			if ownsTraffic && face.Name != claim.Interface && rises[face.Name] >= most {
				other, most = face.Name, rises[face.Name]
			}
		}
		return other
	}
	d := Detour{
		Host: host.Name, Interface: claim.Interface,
		SentBy: usedInstead("tx_bytes", claim.Sent), ReceivedBy: usedInstead("rx_bytes", claim.Received),
	}
	if d.SentBy == "" && d.ReceivedBy == "" {
		return Detour{}, false
	}
	d.Advice = SharedSubnetAdvice(host, claim.Interface)
	if d.Advice == "" {
		d.Advice = "Check the hosts' routes to each other with ip route get, or name another --interface."
	}
	return d, true
}

// String says what happened, as in "n1 sent through eth0, not eth1".
func (d Detour) String() string {
	var ways []string
	if d.SentBy != "" {
		ways = append(ways, "sent through "+d.SentBy)
	}
	if d.ReceivedBy != "" {
		ways = append(ways, "received through "+d.ReceivedBy)
	}
	return fmt.Sprintf("%s %s, not %s", d.Host, strings.Join(ways, " and "), d.Interface)
}

// sharedSubnetFix has the settings that Linux's ip-sysctl manual describes.
const sharedSubnetFix = "Give each a subnet of its own. Or name one with --interface, and on every host set " +
	"net.ipv4.conf.all.arp_ignore=1, arp_announce=2 and rp_filter=2, then run ip neigh flush all. " +
	"Before Linux 5.7, also route by source address."

// SharedSubnetAdvice says how to keep an interface's traffic apart from that of another in its subnet.
// It returns "" where the host has no other there.
func SharedSubnetAdvice(host results.Host, name string) string {
	var subnets []netip.Prefix
	for _, face := range host.Interfaces {
		if face.Name == name {
			subnets = subnetsOf(face)
		}
	}
	for _, face := range host.Interfaces {
		shared := slices.ContainsFunc(subnetsOf(face), func(s netip.Prefix) bool { return slices.Contains(subnets, s) })
		if shared && face.Name != name && face.State == results.InterfaceUp {
			return fmt.Sprintf("%s and %s on %s are in one subnet, so Linux may route and answer ARP on either. %s",
				name, face.Name, host.Name, sharedSubnetFix)
		}
	}
	return ""
}

func subnetsOf(face results.Interface) (subnets []netip.Prefix) {
	for _, text := range face.Addresses {
		if cidr, err := netip.ParsePrefix(text); err == nil && cidr.Addr().IsGlobalUnicast() {
			subnets = append(subnets, cidr.Masked())
		}
	}
	return subnets
}

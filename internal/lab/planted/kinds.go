//go:build linux

package planted

import (
	"fmt"

	"github.com/mpibench/mpibench/internal/judge/health"
)

// Kind is one way to break the cluster.
type Kind struct {
	Name string
	// Alone is set for a kind that would hide any other, and TwoNetworks for one that needs both.
	Alone, TwoNetworks bool

	code      string
	alsoRight []string
	// victims says how many of so many hosts it takes. Nil means one.
	victims           func(hosts int) int
	drains, wholeHost bool
	flags             func(Cluster, Site) []string
	// script runs at once, and later from Begin. With delays, this process carries the victim's frames instead.
	script, later string
	delays        bool
}

// Victims returns how many of a cluster's hosts the kind takes.
func (k Kind) Victims(hosts int) int {
	if k.victims == nil {
		return 1
	}
	return k.victims(hosts)
}

// The kinds that are not named after the code that they give.
const (
	SlowMajority   = "slow-majority"
	SlowAtTimes    = "slow-at-times"
	Flapping       = "flapping"
	CoordinatorCut = "coordinator-cut-off"
)

// filter starts a rule for the frames that the switch forwards.
const filter = `nft add table bridge planted
	nft add chain bridge planted forward '{ type filter hook forward priority 0; }'
	nft add rule bridge planted forward `

func soak(Cluster, Site) []string { return []string{"--soak", "20s"} }

// Kinds come in the order in which they must be planted: later ones go on the ports as they then are.
var Kinds = []Kind{
	{
		Name: health.Oversubscribed, code: health.Oversubscribed, victims: func(hosts int) int { return hosts / 2 },
		Alone: true,
		script: `ip link add br1 up type bridge
			ip link add up0 master $switch up type veth peer name up1; ip link set up1 master br1 up
			for end in up0 up1; do tc qdisc add dev $end root $shape ${mbit}mbit; done
			for k in $victims; do ip link set $port$k master br1; done`,
	},
	{
		Name: health.PathMTU, code: health.PathMTU, drains: true,
		script: `for k in $(seq $hosts); do ip -n n$k link set $nic mtu 9000; ip link set $port$k mtu 9000; done
			ip link set $port$v mtu 1500; ip link set $switch mtu 1500`,
	},
	{
		Name: health.SlowSender, code: health.SlowSender, drains: true,
		script: `tc -n n$v qdisc replace dev $nic root $shape ${slow}mbit`,
	},
	{
		Name: health.SlowReceiver, code: health.SlowReceiver, drains: true,
		script: `tc qdisc replace dev $port$v root $shape ${slow}mbit`,
	},
	{
		Name: SlowMajority, code: health.SlowSender, alsoRight: []string{health.SlowReceiver}, drains: true,
		Alone:   true,
		victims: func(hosts int) int { return hosts - 2 },
		script: `for k in $victims; do
				tc -n n$k qdisc replace dev $nic root $shape ${slow}mbit
				tc qdisc replace dev $port$k root $shape ${slow}mbit
			done`,
	},
	{
		Name: health.SlowPair, code: health.SlowPair, victims: func(int) int { return 2 },
		script: `tc -n n$v qdisc replace dev $nic root handle 1: htb default 1
			tc -n n$v class add dev $nic parent 1: classid 1:1 htb rate ${mbit}mbit burst 256k cburst 256k quantum 60000
			tc -n n$v class add dev $nic parent 1: classid 1:2 htb rate ${slow}mbit burst 256k cburst 256k quantum 60000
			tc -n n$v filter add dev $nic parent 1: protocol ip u32 match ip dst $subnet.${victims#* } flowid 1:2`,
	},
	{Name: health.HighLatency, code: health.HighLatency, drains: true, delays: true},
	{
		Name: health.PacketLoss, code: health.PacketLoss, drains: true,
		script: filter + `iifname $port$v numgen random mod 100 '<' 1 drop`,
	},
	{
		// No checksum is computed between the ends of a veth, so the change goes unseen, as one in an adapter's
		// memory does.
		Name: health.WrongData, code: health.WrongData, drains: true,
		script: filter + `iifname $port$v ip length '>' 1200 numgen random mod 1000 '<' 1 @th,8000,32 set 0x0badda7a`,
	},
	{
		Name: health.Unreachable, code: health.Unreachable, alsoRight: []string{health.MissingPort}, drains: true,
		script: `ip link set $port$v down`,
	},
	{
		Name: health.MissingPort, code: health.MissingPort, drains: true, TwoNetworks: true,
		script: `ip -n n$v link delete $nic`,
	},
	{
		Name: health.SlowTogether, code: health.SlowTogether, drains: true, wholeHost: true, TwoNetworks: true,
		Alone: true,
		script: `ip link add bus up type ifb
			tc qdisc add dev bus root $shape ${mbit}mbit
			for end in p$v q$v; do
				tc qdisc add dev $end ingress
				tc filter add dev $end ingress u32 match u32 0 0 action mirred egress redirect dev bus
			done`,
	},
	{
		Name: SlowAtTimes, code: health.Intermittent, alsoRight: []string{health.SlowSender}, drains: true, flags: soak,
		later: `while true; do
				for rate in $slow $mbit; do tc -n n$v qdisc replace dev $nic root $shape ${rate}mbit; sleep 1.1; done
			done`,
	},
	{
		Name: Flapping, code: health.Intermittent, drains: true,
		later: `while true; do ip link set $port$v down; sleep 1; ip link set $port$v up; sleep 4; done`,
	},
	{
		Name: health.BelowExpected, code: health.BelowExpected, victims: func(int) int { return 0 }, wholeHost: true,
		flags: func(c Cluster, at Site) []string {
			return []string{"--min-bandwidth", fmt.Sprintf("%.0fMbit/s", float64(c.Mbit)/at.Share)}
		},
	},
	{
		Name: CoordinatorCut, code: health.OwnTrouble, victims: func(int) int { return 0 }, wholeHost: true,
		Alone: true,
		flags: func(Cluster, Site) []string { return []string{"--timeout", "8s"} },
		later: `ip addr flush dev br0`,
	},
}

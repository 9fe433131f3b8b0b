//go:build linux

// Package planted plants faults in the lab's cluster, and says what check must then find.
// Its functions change the network, so they work only on that cluster's login host.
package planted

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// Codes are those that can be planted.
var Codes = []string{
	health.SlowSender, health.SlowReceiver, health.SlowPair, health.HighLatency, health.PacketLoss,
	health.PathMTU, health.Unreachable, health.Oversubscribed, health.BelowExpected,
}

// Cluster is the running lab cluster.
type Cluster struct {
	Hosts int
	// Mbit is the rate of its links.
	Mbit int
}

// Fault is what was planted, in the terms of a finding.
type Fault struct {
	Code  string   `json:"code"`
	Hosts []string `json:"hosts"`
	// Flags must be given to check for it to see the fault.
	Flags []string `json:"flags,omitempty"`

	// otherVictims counts the hosts that other faults make suspects, which check leaves out of its groups.
	otherVictims int
}

// Plant plants the fault that gives a code. It takes the victims that it needs from the front of a
// list of host numbers: one, two for a pair, or half of the cluster behind a thin uplink.
// A slow link gets the given share of its rate.
func (c Cluster) Plant(code string, victims []int, share float64) (Fault, error) {
	v, slow := victims[0], shaper(share*float64(c.Mbit))
	fault := Fault{Code: code, Hosts: names(victims[:1])}
	var script string
	switch code {
	case health.SlowSender:
		script = fmt.Sprintf("tc -n n%d qdisc replace dev eth0 root %s", v, slow)
	case health.SlowReceiver:
		script = fmt.Sprintf("tc qdisc replace dev p%d root %s", v, slow)
	case health.SlowPair:
		fault.Hosts = names(victims[:2])
		script = fmt.Sprintf(`tc -n n%[1]d qdisc replace dev eth0 root handle 1: htb default 1
			tc -n n%[1]d class add dev eth0 parent 1: classid 1:1 htb rate %[3]dmbit burst 256k cburst 256k quantum 60000
			tc -n n%[1]d class add dev eth0 parent 1: classid 1:2 htb rate %[4]gmbit burst 256k cburst 256k quantum 60000
			tc -n n%[1]d filter add dev eth0 parent 1: protocol ip u32 match ip dst 198.18.0.%[2]d flowid 1:2`,
			v, victims[1], c.Mbit, share*float64(c.Mbit))
	case health.HighLatency:
		return fault, delay(v)
	case health.PacketLoss:
		script = fmt.Sprintf(`nft add table bridge loss
			nft add chain bridge loss forward '{ type filter hook forward priority 0; }'
			nft add rule bridge loss forward iifname p%d numgen random mod 100 '<' 1 drop`, v)
	case health.PathMTU:
		script = fmt.Sprintf(`for k in $(seq %d); do ip -n n$k link set eth0 mtu 9000; done
			for port in $(ls /sys/class/net | grep -v '^lo$\|^br'); do ip link set $port mtu 9000; done
			ip link set p%d mtu 1500; ip link set br0 mtu 1500`, c.Hosts, v)
	case health.Unreachable:
		script = fmt.Sprintf("ip link set p%d down", v)
	case health.Oversubscribed:
		fault.Hosts = names(victims[:c.Hosts/2])
		script = fmt.Sprintf(`ip link add br1 up type bridge
			ip link add up0 master br0 up type veth peer name up1; ip link set up1 master br1 up
			for port in up0 up1; do tc qdisc add dev $port root %s; done
			for k in %s; do ip link set p$k master br1; done`, shaper(float64(c.Mbit)), strings.Trim(fmt.Sprint(victims[:c.Hosts/2]), "[]"))
	case health.BelowExpected:
		return Fault{Code: code, Flags: []string{"--min-bandwidth", fmt.Sprintf("%.0fMbit/s", float64(c.Mbit)/share)}}, nil
	default:
		return fault, fmt.Errorf("%s cannot be planted", code)
	}
	return fault, run(script)
}

// Reshape gives every link its rate again.
func (c Cluster) Reshape() error {
	return run(fmt.Sprintf(`for k in $(seq %d); do
		tc -n n$k qdisc replace dev eth0 root %[2]s; tc qdisc replace dev p$k root %[2]s; done`, c.Hosts, shaper(float64(c.Mbit))))
}

func shaper(mbit float64) string { return fmt.Sprintf("tbf rate %gmbit burst 256k latency 20ms", mbit) }

func names(hosts []int) []string {
	var all []string
	for _, k := range slices.Sorted(slices.Values(hosts)) {
		all = append(all, fmt.Sprint("n", k))
	}
	return all
}

func run(script string) error {
	if name, _ := os.Hostname(); name != "login" || os.Getenv("LAB_DIR") == "" {
		return errors.New("faults are planted only inside the lab's cluster")
	}
	if output, err := exec.Command("bash", "-ec", script).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return nil
}

// matches accepts either side of a thin uplink, and any hosts for a cluster that is slow everywhere.
func (f Fault) matches(found results.Finding) bool {
	hosts := slices.Sorted(slices.Values(found.Hosts))
	switch {
	case f.Code != found.Code:
		return false
	case f.Code == health.Oversubscribed:
		behind := len(slices.DeleteFunc(slices.Clone(hosts), func(h string) bool { return !slices.Contains(f.Hosts, h) }))
		return (behind == 0 || behind == len(hosts)) && len(hosts) >= len(f.Hosts)-f.otherVictims
	}
	return found.Severity == results.SeverityFail && (f.Hosts == nil || slices.Equal(hosts, f.Hosts))
}

// Score lists the faults that were not found, and the findings that blame what was not planted.
// Other warnings, such as doctor's about the machine that the lab runs on, blame nothing.
func Score(faults []Fault, findings []results.Finding) (missed []Fault, wrong []results.Finding) {
	faults = slices.Clone(faults)
	for i := range faults {
		for j, other := range faults {
			if j != i && len(other.Hosts) == 1 {
				faults[i].otherVictims++
			}
		}
	}
	for _, f := range faults {
		if !slices.ContainsFunc(findings, f.matches) {
			missed = append(missed, f)
		}
	}
	for _, found := range findings {
		blames := found.Severity == results.SeverityFail || found.Severity == results.SeverityWarn && slices.Contains(Codes, found.Code)
		if blames && !slices.ContainsFunc(faults, func(f Fault) bool { return f.matches(found) }) {
			wrong = append(wrong, found)
		}
	}
	return missed, wrong
}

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
)

// Cluster is the running lab cluster.
type Cluster struct {
	Hosts int
	// Mbit is the rate of its links.
	Mbit int
	// Networks is 2 once AddNetwork has been called.
	Networks int
}

// Site is where a fault goes.
type Site struct {
	// Victims are host numbers. A fault takes as many as it needs from the front.
	Victims []int
	// Network is 0 for eth0, and 1 for eth1.
	Network int
	// Share is how much of its rate a slow link keeps.
	Share float64
}

// Fault is what was planted, in the terms of a finding.
type Fault struct {
	Kind string `json:"kind"`
	// Codes are those of the findings that would be right. The first is the one to expect.
	Codes []string `json:"codes"`
	Hosts []string `json:"hosts"`
	// Interface is the hosts' port that has the fault, if it is one port.
	Interface string `json:"interface,omitempty"`
	// Cable has the addresses at the ends of a bad cable between switches, with the leaf's first.
	Cable []string `json:"cable,omitempty"`
	// Drains is set where the hosts are at fault themselves.
	Drains bool `json:"drains,omitempty"`
	// Flags must be given to check for it to see the fault.
	Flags []string `json:"flags,omitempty"`
	// later is a script for Begin.
	later string
}

// Plant plants a fault of one of the Kinds.
func (c Cluster) Plant(name string, at Site) (Fault, error) {
	i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name })
	if i < 0 {
		return Fault{}, fmt.Errorf("%s cannot be planted", name)
	}
	kind, victims := Kinds[i], at.Victims[:Kinds[i].Victims(c.Hosts)]
	fault := Fault{
		Kind: name, Codes: append([]string{kind.code}, kind.alsoRight...), Hosts: names(victims), Drains: kind.drains,
	}
	if !kind.wholeHost {
		fault.Interface = fmt.Sprint("eth", at.Network)
	}
	if kind.flags != nil {
		fault.Flags = kind.flags(c, at)
	}
	variables := c.variables(at, victims)
	if kind.later != "" {
		fault.later = variables + kind.later
	}
	if kind.delays {
		return fault, delay(fmt.Sprint(switchPorts[at.Network], victims[0]))
	}
	return fault, run(variables + kind.script)
}

// Begin starts a fault that comes and goes, or that strikes once. Call it when check is measuring.
// The fault lasts as long as the cluster.
func (f Fault) Begin() error {
	if f.later == "" {
		return nil
	}
	return run("{ " + f.later + "; } </dev/null >/dev/null 2>&1 &")
}

// switchPorts and switches name the login host's side of each network.
var switchPorts, switches = [2]string{"p", "q"}, [2]string{"br0", "br2"}

// variables returns the shell's variables that the kinds' scripts use.
func (c Cluster) variables(at Site, victims []int) string {
	return fmt.Sprintf(`hosts=%d victims='%s' v=%d nic=eth%d port=%s switch=%s subnet=198.%d.0 mbit=%d slow=%g
		shape='tbf burst 256k latency 20ms rate'
		`, c.Hosts, strings.Trim(fmt.Sprint(victims), "[]"), at.Victims[0], at.Network,
		switchPorts[at.Network], switches[at.Network], 18+at.Network, c.Mbit, at.Share*float64(c.Mbit))
}

// AddNetwork gives host K an eth1 at 198.19.0.K, on port qK of the bridge br2.
func (c *Cluster) AddNetwork() error {
	c.Networks = 2
	return run(c.variables(Site{Victims: []int{1}, Network: 1}, nil) + `ip link add $switch up type bridge
		for k in $(seq $hosts); do
			ip link add $port$k master $switch up type veth peer name $nic netns n$k
			ip -n n$k addr add $subnet.$k/24 dev $nic
			ip -n n$k link set $nic up
			tc -n n$k qdisc add dev $nic root $shape ${mbit}mbit
			tc qdisc add dev $port$k root $shape ${mbit}mbit
		done
		for k in $(seq $hosts); do
			for _ in $(seq 200); do ip -n n$k -oneline link show $nic | grep -q 'state UP' && break; sleep 0.05; done
		done`)
}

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

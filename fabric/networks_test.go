package fabric

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// machine has loopback, and an interface for each "NAME MBIT WORD...". A word is an address, via:ROUTE or down.
func machine(name string, ifaces ...string) results.Host {
	host := results.Host{Name: name}
	for _, text := range append(ifaces, "lo 0 127.0.0.1/8") {
		words := strings.Fields(text)
		iface := results.Interface{Name: words[0], State: results.InterfaceUp, SpeedMbit: integer(words[1]), MTU: 1500}
		for _, word := range words[2:] {
			if route, ok := strings.CutPrefix(word, "via:"); ok {
				iface.Routes = append(iface.Routes, route)
			} else if word == "down" {
				iface.State = word
			} else {
				iface.Addresses = append(iface.Addresses, word)
			}
		}
		host.Interfaces = append(host.Interfaces, iface)
	}
	return host
}

// numbered gives each host the same interfaces, with its number in place of #.
func numbered(count int, ifaces ...string) []results.Host {
	hosts := make([]results.Host, count)
	for i := range hosts {
		hosts[i] = machine(fmt.Sprint("n", i+1), strings.Split(strings.ReplaceAll(strings.Join(ifaces, ";"), "#", fmt.Sprint(i+1)), ";")...)
	}
	return hosts
}

func TestNetworks(t *testing.T) {
	const (
		public = "eth0 1000 203.0.113.#/24 fe80::#/64 via:0.0.0.0/0"
		fast   = "ib0 100000 10.1.0.#/16"
		docker = "docker0 200000 172.17.0.1/16"
	)
	three := numbered(3, docker, public, fast)
	for name, c := range map[string]struct {
		hosts    []results.Host
		selector string
		// want has the last host's address on each candidate, and reason is part of the first one's.
		want, reason string
	}{
		"fastest first, and never a shared address": {three, "", "10.1.0.3 203.0.113.3", "faster (100 Gbit/s)"},
		"one host":                      {three[:1], "", "127.0.0.1", "one host"},
		"one host, listed many times":   {slices.Repeat(three[:1], 3), "", "127.0.0.1", "one host"},
		"one host, by name":             {three[:1], "ib0", "10.1.0.1", "--interface ib0"},
		"one host, on lo":               {three[:1], "lo", "127.0.0.1", "--interface lo"},
		"a host for each rank":          {[]results.Host{three[0], three[0], three[1], three[1]}, "", "10.1.0.2 203.0.113.2", ""},
		"by name":                       {three, "eth0", "203.0.113.3", ""},
		"by subnet":                     {three, "203.0.0.0/8", "203.0.113.3", ""},
		"private before public":         {numbered(2, public, "eth1 1000 10.0.0.#/24"), "", "10.0.0.2 203.0.113.2", ""},
		"IPv4 before IPv6":              {numbered(2, "eth0 0 fd00::#/64 10.0.0.#/24"), "", "10.0.0.2 fd00::2", "no speed"},
		"not the management controller": {numbered(2, public, "usb0 5000 169.254.3.#/24"), "", "203.0.113.2", "only network"},
		"routed, and faster": {
			numbered(3, public, "eth1 25000 10.2.#.1/24 via:10.2.0.0/16"), "", "10.2.3.1 203.0.113.3", "crosses a router"},
		"faster, but with no route":             {numbered(2, public, "eth1 25000 10.2.#.1/24"), "", "203.0.113.2 10.2.2.1", ""},
		"an address of one's own, as in clouds": {numbered(2, "ens4 0 10.128.0.#/32 via:0.0.0.0/0"), "", "10.128.0.2", "router"},
		"names differ": {
			[]results.Host{machine("a", "eno1 1000 10.0.0.1/24"), machine("b", "ens5 1000 10.0.0.2/24")}, "", "10.0.0.2", ""},
		"names and subnets differ": {[]results.Host{
			machine("a", "eno1 1000 10.0.1.1/24 via:0.0.0.0/0"),
			machine("b", "ib0 9000 10.9.0.2/24", "ens5 1000 10.0.2.1/24 via:0.0.0.0/0")}, "", "10.0.2.1 10.9.0.2", "router"},
		"one bad link does not hide its network": {
			append(three[:2:2], machine("n3", "eth0 1000 203.0.113.3/24", "ib0 100 10.1.0.3/16")), "", "10.1.0.3 203.0.113.3", ""},
		"a host is off the fast network": {
			append(three[:2:2], machine("n3", "eth0 1000 203.0.113.3/24", "ib0 0 10.1.0.3/16 down")), "", "203.0.113.3 203.0.113.3",
			"10.1.0.0/16 is faster (100 Gbit/s), but n3 is not on it"},
	} {
		t.Run(name, func(t *testing.T) {
			networks, err := Networks(c.hosts, c.selector)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, n := range networks {
				got = append(got, n.Endpoints[len(c.hosts)-1].Address.String())
			}
			if !strings.HasPrefix(strings.Join(got, " "), c.want) || !strings.Contains(networks[0].Reason, c.reason) {
				t.Errorf("got %v (%s), want %s (%s)", got, networks[0].Reason, c.want, c.reason)
			}
		})
	}
}

func TestNetworksGivesTheFix(t *testing.T) {
	hosts := numbered(2, "eth0 1000 10.0.0.#/24", "ib0 0 10.1.0.#/16 down", "docker0 0 172.17.0.1/16")
	for selector, want := range map[string]string{
		"eth9":        "n1 has no such address; it has eth0 10.0.0.1/24 (up)",
		"ib0":         "ib0 on n1 is not up",
		"docker0":     "n1 has 172.17.0.1 there, and so has another host",
		"lo":          "so has another host",
		"10.0.0.0/99": "is not a subnet",
		"10.0.0.1":    "n2 has no such address",
	} {
		_, err := Networks(hosts, selector)
		wantError(t, err, want)
	}
	_, err := Networks(append(hosts, machine("n3", "docker0 0 172.17.0.1/16")), "")
	wantError(t, err, "n3 has no address of its own")
	_, err = Networks(append(hosts, machine("n3", "eth0 0 fd00::3/64")), "")
	wantError(t, err, "only IPv6")
}

// Whatever the hosts have, a candidate gives each one a working address that no other has.
func TestEveryEndpointIsTheHostsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		hosts := make([]results.Host, 2+random.IntN(4))
		for i := range hosts {
			ifaces := []string{fmt.Sprintf("own 1 10.9.%d.%d/24", random.IntN(2), i+1)}
			for k := range random.IntN(4) {
				ifaces = append(ifaces, fmt.Sprintf("eth%d %d 10.%d.0.%d/16 %s", k, random.IntN(3), random.IntN(3), 1+random.IntN(6),
					[]string{"", "down", "via:0.0.0.0/0"}[random.IntN(3)]))
			}
			hosts[i] = machine(fmt.Sprint("n", i), ifaces...)
		}
		networks, err := Networks(hosts, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range networks {
			for i, e := range n.Endpoints {
				for k, host := range hosts {
					if has := slices.ContainsFunc(addressesOf(host), func(a address) bool {
						return a.cidr.Addr() == e.Address && (k != i || a.iface.Name == e.Interface && a.iface.State == results.InterfaceUp)
					}); has != (k == i) {
						t.Fatalf("%+v among %+v", n, hosts)
					}
				}
			}
		}
	}
}

func TestPreferred(t *testing.T) {
	host := machine("n1", "docker0 100000 172.17.0.1/16", "eth0 1000 10.0.0.1/24", "eth1 25000 10.1.0.1/24 fd00::1/64", "eth2 50000 10.2.0.1/24 down")
	if n, err := Preferred(host, ""); err != nil || n.Endpoints[0].Address.String() != "10.1.0.1" || !strings.Contains(n.Reason, "fastest") {
		t.Errorf("got %+v, %v", n, err)
	}
}

func BenchmarkNetworksOf4096Hosts(b *testing.B) {
	hosts := numbered(4096, "eth0 1000 fd00::#/64 via:::/0", "eth1 25000 fd01:#::1/64 via:fd01::/16", "docker0 0 172.17.0.1/16")
	for b.Loop() {
		if _, err := Networks(hosts, ""); err != nil {
			b.Fatal(err)
		}
	}
}

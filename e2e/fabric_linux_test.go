package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/results"
)

func fabricJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func fabricSurvey(t *testing.T, args ...string) view.Survey {
	t.Helper()
	return fabricJSON[view.Survey](t, mpibench(t, ".", append([]string{"fabric", "--format", "json"}, args...)...).want(t, 0).stdout)
}

func fabricShell(t *testing.T, script string) string {
	t.Helper()
	return start(t, ".", "bash", "-ec", script).wait().want(t, 0).stdout
}

// fabricAgreesWithTools compares every interface with what ip and ethtool say of it.
func fabricAgreesWithTools(t *testing.T, host results.Host) {
	t.Helper()
	links := fabricJSON[[]struct {
		Ifname, Master string
		LinkType       string `json:"link_type"`
		Flags          []string
		MTU            int
		Linkinfo       struct {
			Kind string `json:"info_kind"`
		}
		Addresses []struct {
			Local     string
			Prefixlen int
		} `json:"addr_info"`
	}](t, fabricShell(t, "ip -json -details address"))
	if len(links) != len(host.Interfaces) {
		t.Fatalf("ip has %d interfaces, and fabric %d", len(links), len(host.Interfaces))
	}
	for i, link := range links {
		said, _ := exec.Command("sh", "-c", `ethtool "$0"; ethtool -i "$0"`, link.Ifname).Output() // lo has no driver
		find := func(pattern string) string {
			return append(regexp.MustCompile(pattern).FindStringSubmatch(string(said)), "", "")[1]
		}
		state := "up"
		if !slices.Contains(link.Flags, "UP") {
			state = "down"
		} else if slices.Contains(link.Flags, "NO-CARRIER") {
			state = "no-carrier"
		}
		var addresses []string
		for _, a := range link.Addresses {
			addresses = append(addresses, fmt.Sprintf("%s/%d", a.Local, a.Prefixlen))
		}
		kind := cmp.Or(link.Linkinfo.Kind, strings.Replace(link.LinkType, "ether", "ethernet", 1))
		want := fmt.Sprintln(link.Ifname, kind, state, link.MTU, link.Master, addresses,
			cmp.Or(find(`Speed: (\d+)Mb/s`), "0"), find(`driver: (.*)`))
		f := host.Interfaces[i]
		if got := fmt.Sprintln(f.Name, f.Kind, f.State, f.MTU, f.Master, f.Addresses, f.SpeedMbit, f.Driver); got != want {
			t.Errorf("fabric has %sthe tools have %s", got, want)
		}
	}
}

func TestFabricAgreesWithIPAndEthtool(t *testing.T) {
	lab.Need(t, "ethtool")
	if !lab.InCluster(t, lab.Cluster{Hosts: 1}) {
		return
	}
	// Link-local addresses come and go by themselves, so none are made.
	lab.On(t, lab.Login, `for link in default br0 p1; do sysctl -qw net.ipv6.conf.$link.addr_gen_mode=1; done
		ip link add name va mtu 9000 type veth peer name vb mtu 9000
		ip link add name off type veth peer name lonely
		ip address add 10.7.0.1/16 dev va; ip address add fd07::1/64 dev va nodad; ip address add 10.8.0.1/24 dev off
		for link in va vb lonely; do ip link set $link up; done
		ip route add 10.9.0.0/16 via 10.7.0.9`)
	await(t, "the links to settle", func() bool {
		return strings.Count(fabricShell(t, "ip link"), "state UP") == 4 && !strings.Contains(fabricShell(t, "ip link show lonely"), "UNKNOWN")
	})
	s := fabricSurvey(t)
	fabricAgreesWithTools(t, s.Host)
	if s.TCP == nil || s.TCP.Endpoints[0].Address.String() != "10.7.0.1" || s.Active != "Ethernet" {
		t.Errorf("chose %+v on %s", s.TCP, s.Active)
	}
	if !slices.ContainsFunc(s.Host.Interfaces, func(f results.Interface) bool {
		return f.Name == "va" && slices.Equal(f.Routes, []string{"10.9.0.0/16"})
	}) {
		t.Errorf("va lacks its route: %+v", s.Host.Interfaces)
	}
	mpibench(t, ".", "fabric").want(t, 0, "va at 10.7.0.1", "largest MTU", "off veth down", "lonely veth no-carrier", "member of br0")
	mpibench(t, ".", "fabric", "--format", "csv").want(t, 0, "speed_mbit_per_s", "va,interface,veth,up,10000,9000,veth,")
	mpibench(t, ".", "fabric", "--interface", "198.18.0.0/24").want(t, 0, "br0 at 198.18.0.254")
	mpibench(t, ".", "fabric", "--interface", "off").want(t, 2, "off on login is not up")
	mpibench(t, ".", "fabric", "--device", "absent").want(t, 2, "has no RDMA device")
	mpibench(t, ".", "fabric", "--sysfs", t.TempDir()).want(t, 2, "--sysfs", "not a saved sys tree")

	before := fabric.Counters(nil)
	fabricShell(t, "ssh n1 head -c 1000000 /dev/zero >/dev/null")
	rose := map[string]uint64{}
	for _, c := range fabric.Changes(before, fabric.Counters(nil)) {
		rose[c.Device+" "+c.Name] = c.Value
	}
	if got := rose["br0 rx_bytes"]; got < 1e6 || got > 1.2e6 || rose["tcp segments_out"] == 0 {
		t.Errorf("1 MB changed the counters by %v", rose)
	}
}

func TestFabricOfASavedTree(t *testing.T) {
	mpibench(t, ".", "fabric", "--sysfs", lab.Sample(t, "sysfs/gpud-h100-9hca")).
		want(t, 0, "Active fabric InfiniBand", "mlx5_9:1 InfiniBand active 400 400 4X NDR", "mlx5_bond_0:1 RoCE active 200")
}

// The two commands share one boot.
func TestFabricAndDoctorOnSoftRoCE(t *testing.T) {
	lab.Need(t, "ethtool")
	if lab.InGuestPair(t) {
		t.Run("doctor", doctorOnTwoKernels)
		t.Run("fabric", fabricOnSoftRoCE)
	}
}

func fabricOnSoftRoCE(t *testing.T) {
	fabricShell(t, `sysctl -qw net.ipv6.conf.default.addr_gen_mode=1
		ip link add bond1 type bond mode balance-xor
		for n in 1 2; do ip link add m$n type veth peer name far$n; ip link set m$n master bond1; ip link set far$n up; done
		ip link set bond1 up; ip link add link bond1 name bond1.7 up type vlan id 7; ip address add 10.7.0.1/24 dev bond1.7
		ip link add idle type veth peer name idle2
		rdma link add rxebond type rxe netdev bond1; rdma link add rxeidle type rxe netdev idle`)
	await(t, "the VLAN's GID", func() bool { return strings.Contains(fabricShell(t, "ibv_devinfo -v -d rxebond"), "10.7.0.1") })
	// The kernel publishes a link's state up to a second after its carrier changes.
	for _, link := range []string{"m1", "m2", "far1", "far2", "bond1", "bond1.7"} {
		await(t, link+" to be up", func() bool {
			return strings.TrimSpace(fabricShell(t, "cat /sys/class/net/"+link+"/operstate")) == "up"
		})
	}
	s := fabricSurvey(t, "--device", "rxebond")
	fabricAgreesWithTools(t, s.Host)
	if s.Active != "software RoCE" || !s.RDMA.Software || s.RDMA.GID != "::ffff:10.7.0.1" || !strings.Contains(s.RDMA.Reason, "one member of bond1 (10 Gbit/s)") {
		t.Errorf("chose %+v on %s", s.RDMA, s.Active)
	}
	if want := fmt.Sprintf("GID[%3d]:\t\t::ffff:10.7.0.1, RoCE v2", s.RDMA.GIDIndex); !strings.Contains(fabricShell(t, "ibv_devinfo -v -d rxebond"), want) {
		t.Errorf("ibv_devinfo lacks %q", want)
	}
	t.Log(mpibench(t, ".", "fabric").want(t, 0, "rxe0:1 software RoCE active", "balance-xor, bonds m1 and m2", "VLAN 7, on bond1").stdout)
	mpibench(t, ".", "fabric", "--device", "rxeidle").want(t, 2, "rxeidle:1 is down", "that idle is up")
	if !slices.ContainsFunc(fabric.Counters(nil), func(c results.Counter) bool { return c.Device == "rxe0:1" && c.Name == "sent_pkts" }) {
		t.Error("rxe0:1 has no sent_pkts")
	}
}

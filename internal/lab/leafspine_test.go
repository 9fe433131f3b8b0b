package lab

import (
	"strings"
	"testing"
)

func TestLeafSpineRoutesBetweenPodsAndAnnouncesItsPorts(t *testing.T) {
	if !InLeafSpine(t, Cluster{Hosts: 2, Rate: "100mbit"}, LeafSpine{Leaves: 2, Spines: 2, Pods: 2, LLDP: true}) {
		return
	}
	heard := On(t, "n1", "ssh n2 /usr/sbin/lldpcli -f keyvalue show neighbors")
	for _, want := range []string{"chassis.name=leaf2", "port.ifname=n2"} {
		if !strings.Contains(heard, want) {
			t.Errorf("n2 has not heard %s:\n%s", want, heard)
		}
	}
	if got := On(t, Login, "ip -n leaf2 -brief addr show spine3"); !strings.Contains(got, SpineCable(2, 3)[0]+"/31") {
		t.Errorf("leaf2's port to spine3 is %s", got)
	}
	if got := On(t, Login, "tc -n leaf1 qdisc show dev n1"); !strings.Contains(got, "rate 100Mbit") {
		t.Errorf("n1's link has lost its rate: %s", got)
	}
}

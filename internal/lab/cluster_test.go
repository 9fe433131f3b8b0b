package lab

import (
	"strings"
	"testing"
)

func TestClusterHostsAreApartAndTakeFaults(t *testing.T) {
	if !InCluster(t, Cluster{Hosts: 2}) {
		return
	}
	if got := On(t, "n1", "touch /var/tmp/mine; ssh n2 'hostname; ls /var/tmp'"); got != "n2" {
		t.Errorf("n2 said %q, want its name and none of n1's files", got)
	}
	for name, fault := range map[string]func(testing.TB, string) func(){"frozen": Freeze, "unplugged": Unplug} {
		mend := fault(t, "n2")
		if got := On(t, Login, "ssh -o ConnectTimeout=1 n2 echo up 2>&1 || true"); !strings.Contains(got, "timed out") {
			t.Errorf("a %s host said %q", name, got)
		}
		mend()
		On(t, Login, "ssh n2 true")
	}
}

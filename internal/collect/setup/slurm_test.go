package setup

import (
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/launch/sinfo"
	"github.com/mpibench/mpibench/results"
)

func TestHostsGetSlurmsNames(t *testing.T) {
	slurm := []sinfo.Node{
		{Name: "n1", Hostname: "n1", Address: "n1"}, {Name: "n2", Hostname: "n2", Address: "10.0.0.2"},
		{Name: "gpu-1", Hostname: "ip-10-0-0-9.cloud", Address: "10.0.0.9"},
	}
	for _, c := range []struct {
		// hosts are GIVEN=HOSTNAME, or only GIVEN for one that never answered.
		hosts string
		nodes []sinfo.Node
		want  string
	}{
		{"n1-ib=n1.example.org n2-ib", slurm, "n1,n2"},
		{"n1-ib=n1.example.org n2-ib", nil, "n1,n2"},
		{"ib-n1=n1 ib-n2 n3", nil, "n1,n2,n3"},
		{"10.1.0.1=n1 10.0.0.2", slurm, "n1,n2"},
		{"10.1.0.1=n1 10.0.0.2", nil, "n1,10.0.0.2"},
		{"fast9=ip-10-0-0-9 login=login", slurm, "gpu-1,"},
		{"gpu-1=ip-10-0-0-9", nil, "gpu-1"},
	} {
		var hosts []results.Host
		for entry := range strings.FieldsSeq(c.hosts) {
			given, own, answered := strings.Cut(entry, "=")
			host := results.Host{Name: given}
			if answered {
				host.Setup = &results.Setup{Hostname: own}
			}
			hosts = append(hosts, host)
		}
		setSlurmNodes(hosts, c.nodes)
		var names []string
		for _, h := range hosts {
			names = append(names, h.SlurmNode)
		}
		if got := strings.Join(names, ","); got != c.want {
			t.Errorf("%s, with %d nodes in Slurm: got %q, want %q", c.hosts, len(c.nodes), got, c.want)
		}
	}
}

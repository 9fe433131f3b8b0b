package targets

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/lab"
)

func podRequest(t *testing.T, line string) (*Request, *pflag.FlagSet) {
	t.Helper()
	r, flags := &Request{}, pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags.StringVar(&r.Launcher, "launcher", "", "")
	r.AddPodFlags(flags)
	if err := flags.Parse(strings.Fields(line)); err != nil {
		t.Fatal(err)
	}
	return r, flags
}

func TestPodFlagsAreNeverIgnored(t *testing.T) {
	lab.InJob(t, "SLURM_JOB_NODELIST=n[1-2]") // whose hosts are no nodes
	for line, want := range map[string]string{
		"--image x":                                   "only --launcher kubernetes takes",
		"--launcher ssh --selector a=b":               "only --launcher kubernetes takes",
		"--launcher kubernetes --image x":             "give --hosts, --hostfile or --selector",
		"--launcher kubernetes --image x --selector=": "--selector is empty",
	} {
		r, _ := podRequest(t, line)
		if _, err := r.Resolve(t.Context(), nil, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestRetestKeepsThePodsNetworksAndDevicesButNotTheirImage(t *testing.T) {
	r, flags := podRequest(t, "")
	for _, name := range repeatedFlags {
		if flags.Lookup(name) == nil {
			flags.String(name, "", "")
		}
	}
	_, err := repeatFlags(strings.Fields("mpibench check --host-network --resource rdma/hca=1 --image x"), flags)
	if err != nil || !r.Pods.HostNetwork || !slices.Equal(r.Pods.Resources, []string{"rdma/hca=1"}) || r.Pods.Image != "" {
		t.Errorf("got %+v (%v)", r.Pods, err)
	}
}

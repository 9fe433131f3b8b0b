package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/results"
)

func TestCheckTestsBothNetworksThoughAHostLacksOne(t *testing.T) {
	c, inside := checkLab(t, 4)
	if !inside {
		return
	}
	if err := c.AddNetwork(); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	missing := checkPlantAt(t, c, health.MissingPort, planted.Site{Victims: []int{1}, Network: 1})
	slow := checkPlantAt(t, c, health.SlowSender, planted.Site{Victims: []int{3}, Network: 1, Share: 0.4})
	v := checkJSON(t, checkStart(t, dir, "--hosts", "n[1-4]").wait().want(t, 1, "n3:eth1 sends at", "Checking 7 ports of 4 hosts", "measuring pairs"))
	v.want(t, missing, slow)
	var states []string
	for _, port := range v.Ports {
		if port.State != health.PortPassed {
			states = append(states, fmt.Sprint(port.Name(), " ", port.State))
		}
	}
	if want := []string{"n1:eth1 failed", "n3:eth1 failed"}; len(v.Ports) != 8 || !slices.Equal(states, want) {
		t.Errorf("of %d ports, %v did not pass; want %v of 8", len(v.Ports), states, want)
	}
	if !slices.ContainsFunc(saved(t, dir, "out").Pairs, func(p results.Pair) bool { return p.Purpose == results.PurposeTogether }) {
		t.Error("the sound hosts did not stream on both ports at once")
	}
}

func TestCheckTestsHostsWithNoSwitchOverTheirCables(t *testing.T) {
	if _, inside := checkLab(t, 3); !inside {
		return
	}
	lab.On(t, lab.Login, `for ends in '1 2' '1 3' '2 3'; do
			set -- $ends
			ip link add f$1$2 netns n$1 type veth peer name f$2$1 netns n$2
			ip -n n$1 addr add 10.$1.$2.1/24 dev f$1$2; ip -n n$1 link set f$1$2 up
			ip -n n$2 addr add 10.$1.$2.2/24 dev f$2$1; ip -n n$2 link set f$2$1 up
			rate=100mbit; [ "$ends" != '2 3' ] || rate=30mbit
			tc -n n$1 qdisc add dev f$1$2 root tbf rate $rate burst 256k latency 20ms
			tc -n n$2 qdisc add dev f$2$1 root tbf rate $rate burst 256k latency 20ms
		done
		for k in 1 2 3; do while ip -n n$k -oneline link show type veth | grep -qv 'state UP'; do sleep 0.05; done; done`)
	v := checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-3]", "--interface", "10.0.0.0/8", "--streams", "2").wait().want(t, 1))
	v.want(t, planted.Fault{Codes: []string{health.SlowPair}, Hosts: []string{"n2", "n3"}})
	if got := v.Findings[0].Ports; !slices.Equal(got, []string{"n2:f23", "n3:f32"}) || !slices.Equal(v.Passed, []string{"n1"}) {
		t.Errorf("it names %v, and passes %v", got, v.Passed)
	}
}

func TestCheckJudgesEachRackByItsOwnLineRate(t *testing.T) {
	if _, inside := checkLab(t, 6); !inside {
		return
	}
	lab.Need(t, "ethtool")
	for k := 1; k <= 6; k++ {
		lineMbit := 100_000
		if k > 4 {
			lineMbit = 40_000
			lab.SlowSender(t, fmt.Sprint("n", k), "40mbit")
			lab.SlowReceiver(t, fmt.Sprint("n", k), "40mbit")
		}
		if err := planted.SetLineRate(k, lineMbit); err != nil {
			t.Fatal(err)
		}
	}
	v := checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-6]").wait().want(t, 0))
	v.want(t)
	if fast, slow := v.Ports[0].Expected.LeastMbit, v.Ports[5].Expected.LeastMbit; slow > 0.6*fast {
		t.Errorf("it expects %v Mbit/s of one rack, and %v of the other", fast, slow)
	}
}

func TestCheckMeasuresThroughAnMPILibrary(t *testing.T) {
	lab.Need(t, "mpirun.openmpi")
	if _, inside := checkLab(t, 2); !inside {
		return
	}
	t.Setenv("OMPI_MCA_btl", "tcp,self")
	t.Setenv("OMPI_MCA_pml", "ob1")
	dir := t.TempDir()
	// Two hosts that spin in their library on a busy machine may leave the verdict open, but are never at fault.
	o := checkStart(t, dir, "--hosts", "n[1-2]", "--path", "mpi", "--launcher", "mpirun.openmpi", "--budget", "10s").wait()
	v := checkJSON(t, o)
	pairs := saved(t, dir, "out").Pairs
	if len(v.Failing) > 0 || len(pairs) == 0 || pairs[0].Path != results.PathMPI || pairs[0].BandwidthMBPerS == 0 || pairs[0].BandwidthMBPerS > 16 {
		t.Errorf("got %+v\n%s%s", pairs, o.stdout, o.stderr)
	}
}

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/lab/planted"
	"github.com/mpibench/mpibench/results"
)

// checkVerdict is check's JSON.
type checkVerdict struct {
	health.Verdict
	Complete bool   `json:"complete"`
	List     string `json:"failing_host_list"`
	Drain    string `json:"drain_command"`
}

func checkJSON(t *testing.T, o outcome) (v checkVerdict) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &v); err != nil {
		t.Fatalf("%v in:\n%s\n%s", err, o.stdout, o.stderr)
	}
	return v
}

func (v checkVerdict) want(t *testing.T, faults ...planted.Fault) {
	t.Helper()
	if mistakes := planted.Mistakes(faults, v.Verdict); len(mistakes) > 0 {
		t.Fatalf("%s, in:\n%+v", strings.Join(mistakes, "; "), v.Findings)
	}
}

// checkFault is a fault that a test made itself, in hosts that must then be drained.
func checkFault(code string, hosts ...string) planted.Fault {
	return planted.Fault{Kind: code, Codes: []string{code}, Hosts: hosts, Drains: true}
}

// checkLab runs the test in a cluster with links so slow that the hosts hardly need a CPU.
func checkLab(t *testing.T, hosts int) (planted.Cluster, bool) {
	t.Helper()
	c := planted.Cluster{Hosts: hosts, Mbit: 100, Networks: 1}
	if os.Getenv("LAB_DIR") == "" {
		t.Parallel()
	}
	return c, lab.InCluster(t, lab.Cluster{Hosts: hosts, Rate: fmt.Sprint(c.Mbit, "mbit")})
}

func checkPlant(t *testing.T, c planted.Cluster, kind string, victims ...int) planted.Fault {
	t.Helper()
	return checkPlantAt(t, c, kind, planted.Site{Victims: victims, Share: 0.25})
}

func checkPlantAt(t *testing.T, c planted.Cluster, kind string, at planted.Site) planted.Fault {
	t.Helper()
	fault, err := c.Plant(kind, at)
	if err != nil {
		t.Fatal(err)
	}
	return fault
}

// checkStart starts a check that saves in dir/out and prints JSON. Its timeout allows for a busy machine.
func checkStart(t *testing.T, dir string, args ...string) *process {
	t.Helper()
	return start(t, dir, lab.Binary(t), slices.Concat(checkArguments, args)...)
}

var checkArguments = []string{"check", "--out", "out", "--format", "json", "--timeout", "1m", "--skip", "mpi-hello"}

func checkAwaitAnyPair(t *testing.T, dir string) {
	t.Helper()
	checkAwaitPairs(t, dir, func([]results.Pair) bool { return true })
}

func checkAwaitPairs(t *testing.T, dir string, holds func([]results.Pair) bool) {
	t.Helper()
	await(t, "saved pairs", func() bool {
		result, err := readResult(filepath.Join(dir, "out"))
		return err == nil && len(result.Pairs) > 0 && holds(result.Pairs)
	})
}

func TestCheckNamesSlowHostsAndPairs(t *testing.T) {
	c, inside := checkLab(t, 6)
	if !inside {
		return
	}
	dir := t.TempDir()
	faults := []planted.Fault{
		checkPlant(t, c, health.SlowSender, 5), checkPlant(t, c, health.SlowReceiver, 2), checkPlant(t, c, health.SlowPair, 6, 3),
	}
	checkJSON(t, checkStart(t, dir, "--hosts", "n[1-6]").wait().want(t, 1)).want(t, faults...)
	lab.AwaitQuiet(t)

	checkJSON(t, mpibench(t, dir, "report", "out", "--format", "json").want(t, 0)).want(t, faults...)
	text := mpibench(t, dir, "report", "out").want(t, 0, "n5 sends at", "retests", "Bandwidth (Mbit/s)", "Bisection", "Under load",
		"scontrol update NodeName='n[2,5]' State=DRAIN").stdout
	if strings.Index(text, "FAULTY") > strings.Index(text, "Bandwidth (Mbit/s)") {
		t.Errorf("the verdict does not come first:\n%s", text)
	}
	if html, err := os.ReadFile(filepath.Join(dir, "out", "report.html")); err != nil || !strings.Contains(string(html), "<svg") {
		t.Errorf("report.html has no heat map (%v)", err)
	}
}

func TestCheckNamesLossDelayAndABlackHole(t *testing.T) {
	c, inside := checkLab(t, 6)
	if !inside {
		return
	}
	lab.Need(t, "nft")
	faults := []planted.Fault{checkPlant(t, c, health.PathMTU, 1), checkPlant(t, c, health.PacketLoss, 4), checkPlant(t, c, health.HighLatency, 6)}
	check := func() checkVerdict {
		return checkJSON(t, checkStart(t, t.TempDir(), "--hosts", "n[1-6]").wait().want(t, 1, "larger than 1,50"))
	}
	v := check()
	// While a busy machine delays most sound pairs as much as n6, the right answer drains the other two, and is to run again.
	if slices.Contains(v.Undecided, "n6") && v.List == "n[1,4]" {
		v = check()
	}
	v.want(t, faults...)
}

func TestCheckBlamesNoHostForAThinUplinkOrASlowCluster(t *testing.T) {
	c, inside := checkLab(t, 6)
	if !inside {
		return
	}
	uplink, slow := checkPlant(t, c, health.Oversubscribed, 4, 5, 6), checkPlant(t, c, health.BelowExpected, 1)
	v := checkJSON(t, checkStart(t, t.TempDir(), append(slow.Flags, "--hosts", "n[1-6]")...).wait().want(t, 1))
	if v.want(t, uplink, slow); v.Drain != "" {
		t.Errorf("%s would be drained", v.List)
	}
}

func TestCheckCarriesOnPastHostsThatAreDeadOrDie(t *testing.T) {
	c, inside := checkLab(t, 5)
	if !inside {
		return
	}
	dir, dead := t.TempDir(), checkPlant(t, c, health.Unreachable, 2)
	running := checkStart(t, dir, "--hosts", "n[1-5]", "--timeout", "10s")
	checkAwaitAnyPair(t, dir)
	clusterKill(t, "n4")
	v := checkJSON(t, running.wait().want(t, 1, "n4 was lost in round"))
	if v.want(t, dead, checkFault(health.Unreachable, "n4")); !v.Complete || v.List != "n[2,4]" {
		t.Errorf("got %+v", v)
	}
}

func TestCheckAgainstKnownGoodHostsThenCompare(t *testing.T) {
	c, inside := checkLab(t, 4)
	if !inside {
		return
	}
	dir := t.TempDir()
	args := []string{"check", "--hosts", "n[1-2]", "--against", "n[3-4]", "--port-range", "50000-50020", "--timeout", "1m", "--format", "json", "--out"}
	checkJSON(t, mpibench(t, dir, append(args, "before")...).want(t, 0)).want(t)
	faults := []planted.Fault{checkPlant(t, c, health.SlowSender, 1), checkPlant(t, c, health.SlowSender, 2)}
	checkJSON(t, mpibench(t, dir, append(args, "after")...).want(t, 1)).want(t, faults...)
	for _, p := range saved(t, dir, "after").Pairs {
		if p.From <= "n2" && p.To <= "n2" {
			t.Errorf("two new hosts were paired: %+v", p)
		}
	}
	mpibench(t, dir, "compare", "before", "after").want(t, 1, "n1's sending went from")
}

func TestCheckFindsLossOnAnRDMAWire(t *testing.T) {
	if !lab.InGuestPair(t) {
		return
	}
	dir := t.TempDir()
	start(t, dir, "bash", "-ec", `tc qdisc add dev eth0 root netem loss 3%; ln -s "$(command -v ssh)" ssh`).wait().want(t, 0)
	t.Setenv("PATH", dir) // without mpirun, doctor skips an MPI start that takes minutes under emulation
	o := checkStart(t, dir, "--hosts", "g[1-2]", "--timeout", "50s").wait().want(t, 1, "over rdma", "too few")
	v := checkJSON(t, o)
	v.want(t, planted.Fault{Codes: []string{health.PacketLoss}, Hosts: []string{"g1", "g2"}})
	if message := v.Findings[0].Message; !strings.Contains(message, "seq") || !strings.Contains(message, "rxe0:1") {
		t.Errorf("no port counter is given as evidence: %s", message)
	}
}

func TestCheckRefusesWhatItCannotDo(t *testing.T) {
	dir := t.TempDir()
	for text, args := range map[string][]string{
		"two hosts or more": {},
		"--min-bandwidth":   {"--min-bandwidth", "fast"},
		"--soak":            {"--soak", "-1s"},
		"--against":         {"--against", "n[1-"},
		"is not a subnet":   {"--interface", "eth0,10.0.0/8"},
		"--hosts 'n1,n2'":   {"n1", "n2"},
		"auto, tcp, rdma":   {"--path", "shm"},
	} {
		mpibench(t, dir, append([]string{"check"}, args...)...).want(t, 2, text)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestCheckJudgesRealMatricesAndNamesAHostThatSendsSlower(t *testing.T) {
	for name, also := range map[string]string{"alaska-ib-16nodes": "16 hosts", "alaska-roce-16nodes": "2 groups", "csd3-ib-56nodes": "56 hosts"} {
		dir, sample := t.TempDir(), lab.Sample(t, "matrix/"+name+"-nxnlatbw.csv")
		mpibench(t, dir, "import", sample, "--out", "sound").want(t, 0)
		mpibench(t, dir, "report", "sound").want(t, 0, "HEALTHY", also)
		start(t, dir, "bash", "-ec", `awk -F, -v OFS=, '$1 == 11 { $4 *= 0.85 } 1' "$0" >slow.csv`, sample).wait().want(t, 0)
		slow := mpibench(t, dir, "report", "slow.csv", "--format", "json").want(t, 0)
		checkJSON(t, slow).want(t, checkFault(health.SlowSender, "11"))

		// Two hosts that are slow both ways look much like two behind a thin uplink, but are slow with each other too.
		start(t, dir, "bash", "-ec", `awk -F, -v OFS=, '$1 == 3 || $2 == 3 || $1 == 4 || $2 == 4 { $4 *= 0.5 } 1' "$0" >two.csv`, sample).wait().want(t, 0)
		two := checkFault(health.SlowSender, "3", "4")
		two.Codes = append(two.Codes, health.SlowReceiver)
		checkJSON(t, mpibench(t, dir, "report", "two.csv", "--format", "json").want(t, 0)).want(t, two)
	}
}

func TestCheckJudgesAnAllPairsFileInTenTimesItsSize(t *testing.T) {
	const hosts = 1000
	text := []byte("src,dst,lat(us),bandwidth(MB/s)\n")
	for i := range hosts * hosts {
		if from, to := i/hosts, i%hosts; from != to {
			rate := 12000 + float64(i%97)
			if from == 77 {
				rate /= 2
			}
			text = fmt.Appendf(text, "%d,%d,%.2f,%f\n", from, to, 1+float64(i%7)/100, rate)
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pairs.csv"), text, 0o666); err != nil {
		t.Fatal(err)
	}
	running := start(t, dir, lab.Binary(t), "report", "pairs.csv")
	running.wait().want(t, 0, "77 sends at")
	if peak := running.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > 10*int64(len(text)) {
		t.Errorf("it took %d bytes of memory for a file of %d", peak, len(text))
	}
}

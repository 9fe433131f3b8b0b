package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// doctorFinds returns each finding in doctor's JSON as "SEVERITY CODE HOSTS", sorted.
func doctorFinds(t *testing.T, o outcome) []string {
	t.Helper()
	var got []string
	for _, f := range fabricJSON[struct{ Findings []results.Finding }](t, o.stdout).Findings {
		t.Logf("%s %s: %s", f.Severity, f.Code, f.Message)
		got = append(got, strings.TrimSpace(fmt.Sprintln(f.Severity, f.Code, hostlist.Compact(f.Hosts))))
	}
	slices.Sort(got)
	return got
}

// doctorWants runs doctor on four hosts, and wants exactly these findings.
func doctorWants(t *testing.T, code int, flags string, want ...string) {
	t.Helper()
	o := mpibench(t, t.TempDir(), strings.Fields("doctor --hosts n[1-4] --timeout 1m --format json "+flags)...).want(t, code)
	slices.Sort(want)
	if diff := cmp.Diff(want, doctorFinds(t, o)); diff != "" {
		t.Error(diff, o.stderr)
	}
}

// doctorLab makes four hosts whose logins read /var/tmp/rc, and that have a program in /var/tmp.
// Unless a test is about MPI they have no MPI library, which saves starting it.
func doctorLab(t *testing.T, withMPI bool) bool {
	t.Helper()
	lab.Need(t, "mpirun.openmpi", "nft", "cc")
	if !lab.InCluster(t, lab.Cluster{Hosts: 4}) {
		return false
	}
	lab.On(t, lab.Login, `echo '[ ! -f /var/tmp/rc ] || . /var/tmp/rc' >>~/.bashrc`)
	for host := range 4 {
		lab.On(t, fmt.Sprint("n", host+1), "echo 'ulimit -Sn 1024' >/var/tmp/rc; mount -o remount,size=64g /dev/shm")
		if !withMPI {
			lab.On(t, fmt.Sprint("n", host+1), doctorHideMPI)
		}
	}
	return true
}

const (
	doctorHideMPI = `for f in $(readlink -f /usr/lib/*/libmpi.so* /usr/lib/*/libmpich.so* | sort -u); do mount --bind /dev/null $f; done`
	doctorNoMPI   = "info mpi-missing n[1-4]"
)

func TestDoctorWithMPI(t *testing.T) {
	if !doctorLab(t, true) {
		return
	}
	t.Run("a healthy cluster passes", func(t *testing.T) {
		dir := t.TempDir()
		o := mpibench(t, dir, "doctor", "--hosts", "n[1-4]", "--program", "ssh", "--timeout", "1 min", "--fail-on", "warn", "--out", "saved").
			want(t, 0, "PASS No fault and no warning", "12 of 12 connections made", "16 lookups", "4 ranks of Open MPI", "Clocks ok", "Open files ok 1024")
		t.Log(o.stdout)
		if again := mpibench(t, dir, "report", "saved").want(t, 0); again.stdout != o.stdout {
			t.Errorf("report gives:\n%s", again.stdout)
		}
		mpibench(t, dir, "report", "saved", "--format", "json").want(t, 0, `"findings": []`)
		if r := saved(t, dir, "saved"); r.Kind != results.KindDoctor || !r.Complete || len(r.Hosts) != 4 {
			t.Errorf("saved %+v", r)
		}
	})
	t.Run("under a launcher, rank 0 reports", func(t *testing.T) {
		lab.Need(t, "mpirun.mpich")
		o := start(t, t.TempDir(), "mpirun.mpich", "-hosts", "n1,n2", "-np", "2", lab.Binary(t), "doctor").wait().want(t, 0, "2 ranks of MPICH")
		if strings.Count(o.stdout, "PASS") != 1 {
			t.Error(o.stdout)
		}
	})
	t.Run("one host has another build, one has none, and MPI cannot start", func(t *testing.T) {
		lab.On(t, "n2", `f=$(readlink -f /usr/lib/*/libmpi.so.40); cp $f /var/tmp/mpi; echo >>/var/tmp/mpi; mount --bind /var/tmp/mpi $f`)
		lab.On(t, "n4", doctorHideMPI)
		t.Setenv("OMPI_MCA_pml", "absent")
		doctorWants(t, 1, "", "warn mpi-differs n2", "fail mpi-missing n4", "fail mpi-hello")
	})
}

func TestDoctorNamesTheOddOneOut(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	const ownHostsFile = "sed '%s' /etc/hosts >/var/tmp/hosts; mount --bind /var/tmp/hosts /etc/hosts;"
	const docker = "ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0;"
	doctorWants(t, 0, "--fail-on warn", doctorNoMPI)

	lab.On(t, "n1", "echo 'ulimit -Sn 256' >>/var/tmp/rc;"+fmt.Sprintf(ownHostsFile, "s/198.18.0.1 n1/127.0.1.1 n1/"))
	lab.On(t, "n2", "echo 4.18.0-old >/var/tmp/release; mount --bind /var/tmp/release /proc/sys/kernel/osrelease; mount -o remount,size=64m /dev/shm;"+docker)
	lab.On(t, "n3", "ip link set eth0 mtu 1400;"+docker+fmt.Sprintf(ownHostsFile, "/ n1$/d"))
	lab.On(t, "n4", "echo 'export LD_LIBRARY_PATH=/opt/old/lib' >>/var/tmp/rc;"+fmt.Sprintf(ownHostsFile, "s/198.18.0.2 n2/198.18.0.99 n2/"))
	warnings := []string{doctorNoMPI, "warn open-files-low n1", "warn name-loopback n1", "warn kernel-differs n2", "warn shm-small n2",
		"warn mtu-differs n3", "warn name-unresolved n3", "warn shared-address n[2-3]", "warn library-path-differs n4", "warn name-wrong-address n4"}
	doctorWants(t, 0, "", warnings...)
	doctorWants(t, 1, "--fail-on warn", warnings...)
}

func TestDoctorFindsWhatStopsAJob(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	lab.On(t, "n1", "mount -o remount,ro /dev/shm")
	lab.On(t, "n2", "ip link add docker0 type bridge; ip address add 198.0.0.1/8 dev docker0; ip link set docker0 up")
	lab.On(t, "n4", "hostname n3")
	o := mpibench(t, t.TempDir(), "doctor", "--hosts", "n[1-4]", "--format", "json").want(t, 1)
	got := doctorFinds(t, o)
	for _, want := range []string{"fail shm-small n1", "warn docker-subnet n2", "fail name-duplicate n[3-4]"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
}

func TestDoctorFindsWhoCannotBeReached(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	firewall := func(host, rule string) {
		lab.On(t, host, "nft flush ruleset; nft 'add table ip f; add chain ip f in { type filter hook input priority 0; }; "+rule+"'")
	}
	firewall("n2", "add rule ip f in tcp dport != 22 tcp flags == syn reject with tcp reset")
	doctorWants(t, 1, "", doctorNoMPI, "fail unreachable n2")
	firewall("n2", "add rule ip f in ip saddr 198.18.0.4 tcp flags == syn reject with tcp reset")
	doctorWants(t, 1, "", doctorNoMPI, "fail unreachable n[2,4]")
	firewall("n2", "add rule ip f in tcp dport 22 reject with tcp reset")
	doctorWants(t, 1, "", "info mpi-missing n[1,3-4]", "fail unreachable n2")
}

func TestDoctorFindsANetworkThatDoesNotWork(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	// Its larger MTU puts this network first, and its route refuses at once.
	for host := range 4 {
		lab.On(t, fmt.Sprint("n", host+1), fmt.Sprintf(`ip link add fast0 mtu 9000 up type veth peer name loose; ip link set loose up
			ip address add 10.5.0.%d/24 dev fast0; ip route add prohibit 10.5.0.0/25
			until ip link show fast0 | grep -q 'state UP'; do sleep 0.05; done`, host+1))
	}
	doctorWants(t, 0, "", doctorNoMPI, "warn network-unusable")
	lab.On(t, "n3", "ip link set fast0 down")
	doctorWants(t, 1, "--interface fast0", doctorNoMPI, "fail no-network", "warn port-down n3")
	mpibench(t, t.TempDir(), "doctor", "--hosts", "n1,n2", "--interface", "fats0").want(t, 2, "--interface fats0", "it has eth0")
}

func TestDoctorComparesAdapters(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	// No kernel has these adapters, so verbs cannot open them, and the tests run as root.
	const adapter = `mount -t tmpfs class /sys/class; mount -t tmpfs module /sys/module
		mkdir -p /sys/class/infiniband/mlx5_0/{device,ports/1} /sys/module/mlx5_core; cd /sys/class/infiniband/mlx5_0
		echo MT_0000000223 >board_id; echo 20.39.1002 >fw_ver; echo DRIVER=mlx5_core >device/uevent; echo 24.04 >/sys/module/mlx5_core/version
		echo 16.0 GT/s | tee device/{current,max}_link_speed; echo 16 | tee device/{current,max}_link_width
		echo '4: ACTIVE' >ports/1/state; echo InfiniBand >ports/1/link_layer; echo '200 Gb/sec (4X HDR)' >ports/1/rate
		echo 'ulimit -l 64' >>/var/tmp/rc`
	for host := range 4 {
		lab.On(t, fmt.Sprint("n", host+1), adapter)
	}
	doctorWants(t, 0, "", doctorNoMPI, "warn verbs-unusable n[1-4]", "warn memlock-low n[1-4]")

	const inAdapter = "cd /sys/class/infiniband/mlx5_0; "
	setRackRate := func(rate string) {
		lab.On(t, "n3", inAdapter+"echo '"+rate+"' >ports/1/rate")
		lab.On(t, "n4", inAdapter+"echo '"+rate+"' >ports/1/rate")
	}
	setRackRate("100 Gb/sec (4X EDR)")
	doctorWants(t, 0, "--skip verbs-unusable,memlock-low", doctorNoMPI, "warn port-slow n[3-4]")
	setRackRate("200 Gb/sec (4X HDR)")

	lab.On(t, "n1", inAdapter+"echo 20.31.1014 >fw_ver; echo 8 >device/current_link_width")
	lab.On(t, "n2", inAdapter+"echo '100 Gb/sec (2X HDR)' >ports/1/rate")
	lab.On(t, "n3", "echo 5.8 >/sys/module/mlx5_core/version")
	lab.On(t, "n4", inAdapter+"echo '1: DOWN' >ports/1/state")
	doctorWants(t, 1, "", doctorNoMPI, "warn verbs-unusable n[1-3]", "warn memlock-low n[1-3]",
		"warn firmware-differs n1", "warn pcie-degraded n1", "fail port-slow n2", "warn driver-differs n3", "fail port-down n4")
}

func TestDoctorComparesAProgram(t *testing.T) {
	if !doctorLab(t, false) {
		return
	}
	built := t.TempDir()
	lab.On(t, lab.Login, "cd "+built+`
		echo 'int solve(void) { return 0; }' | cc -shared -o libsolve.so -xc -
		echo 'int solve(void); int main(void) { return solve(); }' | cc -o solver -xc - -L. -lsolve -Wl,-rpath,'$ORIGIN'`)
	for host := range 4 {
		lab.On(t, fmt.Sprint("n", host+1), "cp "+built+"/* /var/tmp")
	}
	doctorWants(t, 0, "--program /var/tmp/solver", doctorNoMPI)
	lab.On(t, "n1", "echo >>/var/tmp/libsolve.so")
	lab.On(t, "n2", "echo >>/var/tmp/solver; rm /var/tmp/libsolve.so")
	doctorWants(t, 1, "--program /var/tmp/solver", doctorNoMPI, "warn library-differs n1", "fail program-differs n2", "fail library-missing n2")
	lab.On(t, "n1", "rm /var/tmp/solver")
	lab.On(t, "n2", "chmod -x /var/tmp/solver")
	doctorWants(t, 1, "--program /var/tmp/solver", doctorNoMPI, "fail program-missing n1", "fail program-missing n2")
}

// Only guests have clocks of their own, and real ports that can go down.
func doctorOnTwoKernels(t *testing.T) {
	fabricShell(t, doctorHideMPI+`; ssh g2 '`+doctorHideMPI+`
		date -s "+10 minutes"; rdma link delete rxe0; ip link add idle type veth peer name idle2; rdma link add rxe0 type rxe netdev idle'`)
	got := doctorFinds(t, mpibench(t, t.TempDir(), "doctor", "--hosts", "g1,g2", "--timeout", "1m", "--format", "json").want(t, 1))
	want := []string{"fail clock-offset g2", "fail port-down g2", "info mpi-missing g[1-2]"}
	if diff := cmp.Diff(want, slices.DeleteFunc(got, func(f string) bool { return f == "warn memlock-low g1" })); diff != "" {
		t.Error(diff)
	}
}

func TestDoctorChecksAPoolOffline(t *testing.T) {
	dir := t.TempDir()
	write := func(settings string) {
		text := `{"id": "mpi", "vmSize": "standard_hb120rs_v3", "userAccounts": [{"password": "hunter2"}], ` + settings + `}`
		if err := os.WriteFile(filepath.Join(dir, "pool.json"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write(`"enableInterNodeCommunication": true, "taskSlotsPerNode": 1`)
	mpibench(t, dir, "doctor", "--azure-pool", "pool.json", "--out", "saved").want(t, 0, "PASS", "with RDMA")
	if text, err := os.ReadFile(filepath.Join(dir, "saved/result.json")); err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("saved %s, %v", text, err)
	}
	mpibench(t, dir, "doctor", "--azure-pool", "pool.json", "--out", "saved").want(t, 2, "never overwritten")
	write(`"taskSlotsPerNode": 4`)
	mpibench(t, dir, "doctor", "--azure-pool", "pool.json", "--format", "csv").want(t, 1, "fail,azure-internode-off,", "fail,azure-task-slots,")
	write("\n,")
	mpibench(t, dir, "doctor", "--azure-pool", "pool.json").want(t, 2, "pool.json: line 2: not valid JSON")
}

package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestClusterWithEveryCommonOddity(t *testing.T) {
	lab.Need(t, "mpirun.mpich")
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Slurm: true}) {
		return
	}
	// n3 moves to a subnet of its own, behind the login host.
	lab.On(t, lab.Login, `echo 'echo "Welcome to $(hostname)"; printf "quota: 3%%"' >~/.bashrc
		ip link set p3 nomaster; ip addr add 198.19.0.254/24 dev p3; ip route add 198.18.0.3 dev p3
		echo 1 >/proc/sys/net/ipv4/ip_forward
		ip link add docker0 up type bridge; ip addr add 172.17.0.1/16 dev docker0
		hosts=$(sed s/198.18.0.3/198.19.0.3/ /etc/hosts); echo "$hosts" >/etc/hosts`)
	lab.On(t, "n3", "ip addr flush dev eth0; ip addr add 198.19.0.3/24 dev eth0; ip route add default via 198.19.0.254")
	for _, host := range []string{"n1", "n2", "n3"} {
		lab.On(t, host, `ip route add default via 198.18.0.254 2>/dev/null || true
			ip link add docker0 up type bridge; ip addr add 172.17.0.1/16 dev docker0
			ip link add veth0 master docker0 up type veth peer name veth1; ip link set veth1 up
			sed "s/.* $(hostname)$/127.0.1.1 $(hostname)/" /etc/hosts >/var/tmp/hosts; mount --bind /var/tmp/hosts /etc/hosts`)
	}
	const run = "mpibench " + clusterBrief
	const addresses = "198.18.0.1 198.18.0.2 198.19.0.3"
	for _, line := range []string{"mpirun.mpich -hosts n1,n2,n3 " + run, "on n1 " + run + " --hosts 'n[1-3]'"} {
		clusterWantPlacement(t, clusterRun(t, line), clusterAddress, addresses)
	}

	lab.On(t, "n2", "mount -t tmpfs empty "+filepath.Dir(lab.Binary(t)))
	scratch := t.TempDir()
	lab.On(t, lab.Login, "echo 'export TMPDIR="+scratch+"' >>~/.bashrc")
	for _, launcher := range []string{"ssh", "mpirun.mpich"} {
		clusterWantPlacement(t, clusterRun(t, run+" --hosts 'n[1-3]' --launcher "+launcher), clusterAddress, addresses)
		lab.AwaitQuiet(t)
	}
	if left := lab.On(t, "n2", "ls -A "+scratch); left != "" {
		t.Errorf("n2 keeps %s", left)
	}
}

func TestClusterUsesTheNetworkThatWorksOrTheOneNamed(t *testing.T) {
	lab.Need(t, "nft")
	if !lab.InCluster(t, lab.Cluster{Hosts: 2}) {
		return
	}
	// Every veth reports the same speed, so it is the larger MTU that ranks fast0 first.
	lab.On(t, lab.Login, `ip link add fast0 mtu 9000 netns n1 type veth peer name fast0 mtu 9000 netns n2
		for k in 1 2; do ip -n n$k addr add 198.19.0.$k/24 dev fast0; ip -n n$k link set fast0 up; done
		for k in 1 2; do until ip -n n$k link show fast0 | grep -q 'state UP'; do sleep 0.05; done; done`)
	const run = "mpibench " + clusterBrief + " --hosts n1,n2"
	const slow, fast = "198.18.0.1 198.18.0.2", "198.19.0.1 198.19.0.2"
	clusterWantPlacement(t, clusterRun(t, run, "TCP uses 198.19.0.0/24"), clusterAddress, fast)
	clusterWantPlacement(t, clusterRun(t, run+" --interface eth0"), clusterAddress, slow)
	clusterShell(t, t.TempDir(), run+" --interface ib0").want(t, 2, "ib0", "n1")

	lab.On(t, "n2", `nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; }
		add rule ip wall in iifname fast0 tcp flags == syn tcp dport != 50000-50009 reject'`)
	clusterWantPlacement(t, clusterRun(t, run, "passed over", "n1 cannot reach n2"), clusterAddress, slow)
	clusterShell(t, t.TempDir(), run+" --interface 198.19.0.0/24").want(t, 2, "n1 cannot reach n2", "refused", "--port-range")
	clusterWantPlacement(t, clusterRun(t, run+" --interface 198.19.0.0/24 --port-range 50000-50009"), clusterAddress, fast)
}

// clusterSent adds up the bytes that hosts have sent through an interface.
func clusterSent(t *testing.T, device string, hosts ...string) (total int) {
	for _, host := range hosts {
		sent, err := strconv.Atoi(lab.On(t, host, "cat /sys/class/net/"+device+"/statistics/tx_bytes"))
		if err != nil {
			t.Fatal(err)
		}
		total += sent
	}
	return total
}

func TestClusterAutoKeepsTrafficWithinAHostOffTheNetwork(t *testing.T) {
	// The rate bounds what the pilot and the warm-up, which go by time, can send.
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Rate: "2gbit"}) {
		return
	}
	const size, iterations = 1 << 20, 150
	const run = "mpibench run --hosts 'n[1-3]' --ranks-per-host 2 --repeats 1 --timeout 1m --out out"
	hosts := []string{"n1", "n2", "n3"}

	// Every run verifies its payloads, so these are the right answers.
	result := clusterRun(t, run+" --path auto --iterations 2 --sizes 24,96KiB --probe "+
		"latency,message-rate,barrier,broadcast,reduce,allreduce,allgather,reduce-scatter,alltoall")
	clusterWantPlacement(t, result, clusterHost, "n1 n1 n2 n2 n3 n3")
	for _, p := range result.Points {
		if p.Status != results.StatusOK || p.Probe == "latency" && p.Hosts != 2 {
			t.Errorf("%s at %d B is %s, on %d hosts", p.Probe, p.Size, p.Status, p.Hosts)
		}
	}
	if sent := clusterSent(t, "lo", hosts...); sent > 0 {
		t.Errorf("auto sent %d bytes through loopback", sent)
	}

	// Each of two other hosts needs the vector once. A scatter and a ring among 3 hosts move 2.67 vectors,
	// where among all 6 ranks they would move 3.17 between hosts.
	before := clusterSent(t, "eth0", hosts...)
	clusterRun(t, fmt.Sprintf("%s --path auto --probe broadcast --sizes %d --iterations %d --budget 100ms", run, size, iterations))
	crossings := float64(clusterSent(t, "eth0", hosts...)-before) / size / iterations
	t.Logf("a broadcast crossed the network %.2f times", crossings)
	if crossings < 2 || crossings > 3.1 {
		t.Error("want 2.67, and a little more for frame headers and warming up")
	}
}

func TestClusterNeverReadsMoreThanALinkCarries(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Rate: "200mbit"}) {
		return
	}
	result := clusterRun(t, "mpibench run --hosts n1,n2 --probe bandwidth --sizes 1MiB --repeats 1 --budget 2s --timeout 1m --out out")
	// A busy machine can only lower it. make bench-cluster checks both sides.
	if figure, _ := result.Points[0].Figure(); 8*figure.Value > 1.02*191.3 {
		t.Errorf("read %.1f Mbit/s on a link that carries 191.3", 8*figure.Value)
	}
}

func TestClusterTurnsAwayStrangersAndKeepsItsSecret(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 2, Slurm: true}) {
		return
	}
	// The stranger knocks on every port of the range for as long as the run lasts: in silence, and with a wrong secret.
	var answered, admitted atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	var knocking sync.WaitGroup
	for _, address := range []string{"n1:50000", "n1:50001", "n2:50000", "n2:50001"} {
		knocking.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				silent, err := net.Dial("tcp", address)
				if err != nil {
					continue
				}
				defer silent.Close()
				answered.Add(1)
				if conn, err := (handshake.Identity{Secret: handshake.NewSecret()}).Dial(ctx, "tcp", address, 1); err == nil {
					admitted.Add(1)
					conn.Close()
				}
			}
		})
	}
	defer knocking.Wait()
	defer stop()

	dir := t.TempDir()
	p := start(t, dir, lab.Binary(t), strings.Fields(clusterBrief+" --hosts n1,n2 --launcher srun --port-range 50000-50001 --repeats 8")...)
	var secret, arguments string
	await(t, "srun's invitation", func() bool {
		arguments = lab.On(t, lab.Login, "ps -eww -o args=")
		secret = lab.On(t, lab.Login, `grep -hsz ^MPIBENCH_INVITATION= /proc/$(pgrep -o -x srun)/environ | tr -d '\0' | cut -d= -f2`)
		return secret != "" && strings.Contains(arguments, "srun --job-name")
	})
	got := p.wait().want(t, 0)
	if !saved(t, dir, "out").Complete || answered.Load() == 0 || admitted.Load() > 0 {
		t.Errorf("the stranger was answered %d times and admitted %d times", answered.Load(), admitted.Load())
	}
	var invitation struct{ Secret []byte }
	data, _ := base64.RawURLEncoding.DecodeString(secret)
	if err := json.Unmarshal(data, &invitation); err != nil || len(invitation.Secret) == 0 {
		t.Fatalf("no secret in the invitation: %v", err)
	}
	public := arguments + got.stdout + got.stderr + lab.On(t, lab.Login, "cat "+dir+"/out/*.{json,html} $LAB_DIR/slurm/*.log")
	for _, form := range []string{secret, string(invitation.Secret), base64.StdEncoding.EncodeToString(invitation.Secret)} {
		if strings.Contains(public, form) {
			t.Error("the secret appears in arguments, output, logs or the result")
		}
	}
}

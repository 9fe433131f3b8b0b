package lab

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

// clusterVariable holds the name of the test that a cluster was made for.
const clusterVariable = "MPIBENCH_TEST_CLUSTER"

// Cluster describes hosts n1, n2... that the script beside this file makes. Tests run on its login host.
// The hosts share all files but /dev/shm and /var/tmp, so they see the binary and t.TempDir.
type Cluster struct {
	// Hosts is 4 unless it is set.
	Hosts int
	// Rate limits each link both ways, as in "200mbit". Burst is what passes at once, "256k" unless it is set.
	Rate, Burst string
	Slurm       bool
	// Debian13 runs the cluster on that system, with Slurm 24.11 and Open MPI 5, and without MPICH or a compiler.
	Debian13 bool
	// Kubernetes makes the hosts nodes that have the image ImageName, and sets kubectl up for them.
	Kubernetes bool
}

// InCluster runs the calling test again inside a fresh cluster, and is true there:
//
//	if !lab.InCluster(t, lab.Cluster{Hosts: 3}) {
//		return
//	}
func InCluster(t *testing.T, c Cluster) bool {
	t.Helper()
	if os.Getenv(clusterVariable) == t.Name() {
		return true
	}
	NeedRoot(t)
	Need(t, "ip", "tc", "ssh", "/usr/sbin/sshd")
	args := []string{Source("internal/lab/cluster"), "-n", strconv.Itoa(cmp.Or(c.Hosts, 4)), "-r", c.Rate, "-b", cmp.Or(c.Burst, "256k")}
	if c.Slurm {
		Need(t, "slurmctld", "slurmd", "munged", "srun", "sbatch")
		args = append(args, "-s")
	}
	if c.Debian13 {
		script := Source("internal/lab/debian13")
		if exec.Command("bash", script, "--installed").Run() != nil {
			Missing(t, "the system that internal/lab/debian13 --install makes")
		}
		args = append([]string{script, "bash"}, args...)
	}
	if c.Kubernetes {
		args = append(args, kubernetesCommand(t)...)
	}
	args = append(args, again(t)...)
	if deadline, ok := t.Deadline(); ok {
		args = append(args, "-test.timeout", (time.Until(deadline) * 9 / 10).String())
	}
	cmd := exec.CommandContext(t.Context(), "bash", args...)
	cmd.Env = append(os.Environ(), clusterVariable+"="+t.Name(), binaryVariable+"="+Binary(t))
	relay(t, "the cluster", cmd)
	return false
}

// UnderEachSlurm runs a test in two clusters: with this system's Slurm, 22.05 on Debian 12, and with 24.11.
func UnderEachSlurm(t *testing.T, c Cluster, test func(t *testing.T)) {
	t.Helper()
	for _, system := range []string{"native", "debian13"} {
		t.Run(system, func(t *testing.T) {
			c.Slurm, c.Debian13 = true, system == "debian13"
			if InCluster(t, c) {
				test(t)
			}
		})
	}
}

// Login is the cluster's host that tests run on. It holds the switch: the bridge br0, with port pK for host nK.
const Login = "login"

// On runs a shell script on one of the cluster's hosts, without crossing the network, and returns its output.
func On(t testing.TB, host, script string) string {
	t.Helper()
	if os.Getenv(clusterVariable) == "" {
		t.Fatal("lab.On would change this machine; call it only where InCluster is true")
	}
	cmd := exec.Command("on", host, "bash", "-ec", script)
	if host == Login {
		cmd = exec.Command("bash", "-ec", script)
	}
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("on %s: %s: %v\n%s", host, script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Port returns the switch's port that a host sits on.
func Port(host string) string { return "p" + strings.TrimPrefix(host, "n") }

// Address returns the address of a host's eth0.
func Address(host string) string { return "198.18.0." + strings.TrimPrefix(host, "n") }

package lab

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The faults here last until their cluster ends, unless they return a function that mends them.

const shaper = "tc qdisc replace dev %s root tbf rate %s burst 256k latency 20ms"

// SlowSender limits what a host sends to a tc rate, such as "60mbit".
func SlowSender(t testing.TB, host, rate string) {
	t.Helper()
	On(t, host, fmt.Sprintf(shaper, "eth0", rate))
}

// SlowReceiver limits what the switch delivers to a host.
func SlowReceiver(t testing.TB, host, rate string) {
	t.Helper()
	On(t, Login, fmt.Sprintf(shaper, Port(host), rate))
}

// Unplug takes a host's port down.
func Unplug(t testing.TB, host string) (mend func()) {
	t.Helper()
	On(t, Login, "ip link set "+Port(host)+" down")
	return func() {
		On(t, Login, "ip link set "+Port(host)+" up; ip neigh flush all")
		On(t, host, "ip neigh flush all")
	}
}

// Freeze stops every process of a host. Its kernel still answers.
func Freeze(t testing.TB, host string) (mend func()) {
	t.Helper()
	pids := On(t, host, `ps -e -o pid= | awk -v self=$$ '$1 > 1 && $1 < self { printf "%s ", $1 }'`)
	signal := func(name string) { On(t, host, "kill -"+name+" "+pids+" 2>/dev/null || true") } // some have ended
	signal("STOP")
	return func() { signal("CONT") }
}

// Running lists the live processes of the whole cluster whose names start with one of the given ones.
func Running(t testing.TB, names ...string) []string {
	t.Helper()
	var found []string
	for line := range strings.Lines(On(t, Login, "ps -e -o stat=,comm=,pid=,args=")) {
		fields := strings.Fields(line)
		for _, name := range names {
			if len(fields) > 2 && fields[0][0] != 'Z' && strings.HasPrefix(fields[1], name) {
				found = append(found, fmt.Sprintf("%.200s", strings.Join(fields[2:], " ")))
			}
		}
	}
	return found
}

// AwaitQuiet fails the test unless, before long, no host runs mpibench or a launcher.
func AwaitQuiet(t testing.TB) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		left := Running(t, "mpibench", "srun", "slurmstepd", "mpirun", "mpiexec", "orted", "prted", "hydra")
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still running:\n%s", strings.Join(left, "\n"))
		}
	}
}

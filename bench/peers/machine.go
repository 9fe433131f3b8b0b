//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/bench/internal/rounds"
)

const isolatedVariable = "MPIBENCH_BENCH_ISOLATED"

// isolated starts this program again in a network namespace that has only loopback, and calls run
// there. The peers' servers ask for no password, and some listen on every interface.
func isolated(run func() error) error {
	if os.Getenv(isolatedVariable) != "" {
		return run()
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	args := []string{"unshare", "--net"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	args = append(args, "sh", "-c", `ip link set lo up && exec "$@"`, "sh")
	return syscall.Exec(unshare, append(args, os.Args...),
		append(os.Environ(), isolatedVariable+"=1", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"))
}

// twoCores returns the first two allowed CPUs that are not threads of one core.
func twoCores() (cpus [2]string, err error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return cpus, err
	}
	var firstCore string
	for cpu, left := 0, allowed.Count(); left > 0; cpu++ {
		if !allowed.IsSet(cpu) {
			continue
		}
		left--
		core, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
		if cpus[0] == "" {
			cpus[0], firstCore = strconv.Itoa(cpu), string(core)
		} else if len(core) == 0 || string(core) != firstCore {
			cpus[1] = strconv.Itoa(cpu)
			return cpus, nil
		}
	}
	return cpus, errors.New("the benchmark needs two cores")
}

// port is free, since the namespace is new.
const port = 13337

// serve starts a server on the second CPU, and returns the output of its client on the first.
func (b bench) serve(server, client []string) (string, error) {
	cmd := exec.Command("taskset", append([]string{"-c", b.cpus[1]}, server...)...)
	var said strings.Builder
	cmd.Stderr, cmd.SysProcAttr = &said, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	stop := func() { _, _ = cmd.Process.Kill(), cmd.Wait() } // it may have ended by itself
	for deadline := time.Now().Add(10 * time.Second); !listening(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			stop()
			return "", fmt.Errorf("%s did not start: %s", server[0], &said)
		}
	}
	defer stop()
	return rounds.Output(append([]string{"taskset", "-c", b.cpus[0]}, client...)...)
}

// listening looks without connecting, since some servers take only one client.
func listening() bool {
	sockets, _ := os.ReadFile("/proc/self/net/tcp")
	return strings.Contains(string(sockets), fmt.Sprintf(":%04X 00000000:0000 0A", port))
}

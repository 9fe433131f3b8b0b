//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/bench/internal/rounds"
	"github.com/mpibench/mpibench/results"
)

// bench makes contenders that all run on the same two CPUs.
type bench struct{ cpus [2]string }

// work is probes at sizes, each to be timed for about so long.
type work struct {
	probes  []string
	sizes   []int
	each    time.Duration
	buffers results.Buffers
}

// library is an MPI installation.
type library struct {
	id, name, mpirun string
	netPIPE          string
	// environment is what activating the installation would set.
	environment []string
	// startUp allows for mpirun and MPI_Init, which count against mpibench's budget.
	startUp time.Duration
}

func (b bench) mpibench(name string, w work, l library, flags ...string) rounds.Contender {
	program := slices.Concat([]string{"env"}, l.environment, []string{filepath.Join(*programs, "mpibench")})
	return b.run(name, program, w, l.startUp, flags...)
}

// run gives "run" and its flags to a command that starts mpibench. startUp is added to the budget.
func (b bench) run(name string, program []string, w work, startUp time.Duration, flags ...string) rounds.Contender {
	const startAndVerify = 300 * time.Millisecond
	budget := startAndVerify + startUp + w.each*time.Duration(len(w.probes)*len(w.sizes))*3/2
	var sizes []string
	for _, size := range w.sizes {
		sizes = append(sizes, strconv.Itoa(size))
	}
	command := slices.Concat(program, []string{
		"run", "--probe", strings.Join(w.probes, ","), "--sizes", strings.Join(sizes, ","),
		"--budget", budget.String(), "--cpus", b.cpus[0] + "," + b.cpus[1], "--buffers", w.buffers.String(),
	}, flags)
	return rounds.Contender{Name: name, Run: func() (rounds.Figures, error) { return rounds.Mpibench(command...) }}
}

// mpirun runs a program as two ranks, pinned in a way that every launcher understands.
func (b bench) mpirun(l library, program ...string) (string, error) {
	rank := func(cpu string) []string { return append([]string{"-n", "1", "taskset", "-c", cpu}, program...) }
	return rounds.Output(slices.Concat([]string{"env"}, l.environment, []string{l.mpirun}, rank(b.cpus[0]), []string{":"}, rank(b.cpus[1]))...)
}

// peer is mpi/peer.c.
func (b bench) peer(name string, l library, w work) rounds.Contender {
	command := []string{filepath.Join(*programs, "peer-"+l.id), fmt.Sprint(w.each.Seconds()), w.buffers.String()}
	for _, probe := range w.probes {
		for _, size := range w.sizes {
			command = append(command, probe, strconv.Itoa(size))
		}
	}
	return rounds.Contender{Name: name, Run: func() (rounds.Figures, error) {
		text, err := b.mpirun(l, command...)
		figures := rounds.Figures{}
		for line := range strings.Lines(text) {
			var probe string
			var size int
			var value float64
			if _, err := fmt.Sscan(line, &probe, &size, &value); err == nil {
				figures[rounds.Name(probe, size)] = value
			}
		}
		return figures, err
	}}
}

// single is a contender with one figure: the number that a pattern captures in its output, converted.
func single(name, figure, pattern string, convert func(float64) float64, output func() (string, error)) rounds.Contender {
	wanted := regexp.MustCompile(pattern)
	return rounds.Contender{Name: name, Run: func() (rounds.Figures, error) {
		text, err := output()
		if err != nil {
			return nil, err
		}
		match := wanted.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("no figure in:\n%s", text)
		}
		value, err := strconv.ParseFloat(match[1], 64)
		return rounds.Figures{figure: convert(value)}, err
	}}
}

func asPrinted(value float64) float64 { return value }

// NetPIPE reports the best of three trials. Its time has two digits, so that is worked out from
// its rate, which is in 2^20 bits a second.
func (b bench) netPIPE(name string, l library) rounds.Contender {
	microseconds := func(rate float64) float64 { return 8 * 8 / (rate * (1 << 20)) * 1e6 }
	return single(name, rounds.Name("latency", 8), `^\s*8\s+([\d.]+)`, microseconds, func() (string, error) {
		file, err := os.CreateTemp("", "netpipe-")
		if err != nil {
			return "", err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		if _, err := b.mpirun(l, l.netPIPE, "-l", "8", "-u", "8", "-p", "0", "-n", "200000", "-o", file.Name()); err != nil {
			return "", err
		}
		text, err := os.ReadFile(file.Name())
		return string(text), err
	})
}

// ucx takes the mean over the whole run, the fourth column.
func (b bench) ucx() rounds.Contender {
	server := withPort("ucx_perftest -p %d")
	client := withPort("ucx_perftest 127.0.0.1 -p %d -t am_lat -x posix -d memory -s 8 -n 1000000 -f -v")
	return single("ucx_perftest", rounds.Name("latency", 8), `(?m)^\d+,[\d.]+,[\d.]+,([\d.]+),`, asPrinted,
		func() (string, error) { return b.serve(server, client) })
}

func (b bench) sockperf() rounds.Contender {
	server := withPort("sockperf server --tcp --nonblocked -i 127.0.0.1 -p %d --uc-reuseaddr")
	client := withPort("sockperf ping-pong --tcp --nonblocked -i 127.0.0.1 -p %d -m 14 -t 1")
	return single("sockperf", rounds.Name("latency", 14), `Latency is ([\d.]+) usec`, asPrinted,
		func() (string, error) { return b.serve(server, client) })
}

func (b bench) iperf3() rounds.Contender {
	server := withPort("iperf3 --server --one-off --bind 127.0.0.1 --port %d")
	client := withPort("iperf3 --client 127.0.0.1 --port %d --length 1M --time 1 --format m")
	return single("iperf3", rounds.Name("bandwidth", mib), `([\d.]+) Mbits/sec\s+receiver`, func(mbit float64) float64 { return mbit / 8 },
		func() (string, error) { return b.serve(server, client) })
}

func withPort(format string) []string { return strings.Fields(fmt.Sprintf(format, port)) }

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/profile"
)

// ringProfile saves a run of 10 s, in which each rank sends 1,000 messages of 1 KiB to the next.
func ringProfile(t *testing.T, ranks, hosts int, change func(*profile.Rank)) string {
	t.Helper()
	p := profile.Profile{Complete: true, Program: "ring", WorldSize: ranks}
	for i := range ranks {
		messages := []profile.Traffic{{Call: "MPI_Isend", Count: 1000, Bytes: 1024000, Ranks: ranks, OffHost: hosts == ranks}}
		r := profile.Rank{
			Rank: i, Host: fmt.Sprint("n", i*hosts/ranks), Wall: 10 * time.Second, MPI: 200 * time.Millisecond, Rounds: 1000,
			Sent: messages, Received: messages, Peers: []profile.Peer{{Rank: (i + 1) % ranks, Count: 1000, Bytes: 1024000}},
			CPUs: []int{i}, Unsized: []string{},
		}
		change(&r)
		p.Ranks = append(p.Ranks, r)
	}
	var saved bytes.Buffer
	path := filepath.Join(t.TempDir(), "ring.json")
	if err := errors.Join(p.Write(&saved), os.WriteFile(path, saved.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func adviceOn(t *testing.T, code int, workload string, more ...string) string {
	t.Helper()
	return advised(t, code, append([]string{"--profile", workload, "--standard-price", "2.40", "--rdma-price", "3.00"}, more...)...)
}

func TestAdviseGivesNoVerdictWithoutEvidence(t *testing.T) {
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 64, 1, func(*profile.Rank) {})), "STANDARD")
	firstRelease := func(name string) func(*profile.Rank) {
		return func(r *profile.Rank) {
			r.Unsized, r.CPUs = nil, nil
			r.Calls = []profile.Call{{Name: name, Count: 100, Time: time.Millisecond}, {Name: "MPI_Wait", Count: 100, Time: r.MPI}}
		}
	}
	for want, change := range map[string]func(*profile.Rank){
		"64 ranks shared 2 CPUs on n0":        func(r *profile.Rank) { r.CPUs = []int{0, 1} },
		"waited for a CPU for 60% of the run": func(r *profile.Rank) { r.Queued = 6 * time.Second },
		"does not say what CPUs they had":     func(r *profile.Rank) { r.CPUs, r.MPI = nil, 9700*time.Millisecond },
		"no sizes for MPI_Start":              firstRelease("MPI_Start"),
		"no sizes for MPI_Ineighbor_alltoall": firstRelease("MPI_Ineighbor_alltoall"),
		"no sizes for MPI_Psend_init":         func(r *profile.Rank) { r.Unsized = []string{"MPI_Psend_init"} },
	} {
		text := adviceOn(t, 0, ringProfile(t, 64, 1, change))
		if adviceSays(t, text, "MEASURE-FIRST Cannot tell", want, "mpibench profile --out job-rdma"); strings.Contains(text, "Speed-up") {
			t.Errorf("a speed-up without evidence: %s", text)
		}
	}
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 4, 4, firstRelease("MPI_Start")), "--profiled-on", "rdma"), "MEASURE-FIRST")
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 4, 4, firstRelease("MPI_Start"))), "STANDARD", "a network that took no time")
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 4, 4, firstRelease("MPI_Neighbor_alltoall"))), "STANDARD", "under 0.5% of the run")
}

// Only the last rank of each node sends off it, where a 3D grid would have 40% of every rank's messages leave.
func TestAdviseTakesTheLayoutFromPeers(t *testing.T) {
	text := adviceOn(t, 0, ringProfile(t, 64, 1, func(*profile.Rank) {}), "--nodes", "4")
	if adviceSays(t, text, "send 1,000 1,024"); strings.Contains(text, "3D grid") {
		t.Errorf("the layout was guessed: %s", text)
	}
	crowded := ringProfile(t, 64, 1, func(r *profile.Rank) { r.CPUs = []int{0} })
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 32, 4, func(*profile.Rank) {}), "--counts", crowded), "STANDARD", "Nodes 8 8", "Compute (s) 4.90")
	adviceSays(t, adviceOn(t, 0, ringProfile(t, 16, 2, func(*profile.Rank) {}), "--counts", crowded), "MEASURE-FIRST", "at least 4")
}

// 1,000 exchanges of 1 MB take 1.3 s, and three in ten go in turn. No crowding can explain that time away.
func TestAdviseOnACrowdedRunOfLargeExchanges(t *testing.T) {
	ring := ringProfile(t, 2, 2, func(r *profile.Rank) {
		r.Sent[0].Bytes, r.Wall, r.MPI, r.Queued = 1e9, 2*time.Second, 1900*time.Millisecond, time.Second
	})
	adviceSays(t, adviceOn(t, 0, ring, "--standard", "8.511Gbit/s,1us,tcp"), "so it pays", "Transfer (s) 1.30", "waited for a CPU")
}

func TestAdviseReadsReportsWhole(t *testing.T) {
	// Rank 0 receives 30,000 MiB, at 1,180 MB/s.
	adviceSays(t, adviceOn(t, 0, "testdata/advise/unseen-traffic.mpiP"), "so it pays", "Transfer (s) 26.7")
	adviceSays(t, adviceOn(t, exitFailed, "testdata/advise/concise.mpiP"), "run mpiP without -c")
	const two = "testdata/advise/two-profiles.log"
	adviceSays(t, adviceOn(t, exitFailed, two), "holds 2 jobs", two+"#2 solver, 256 ranks")
	adviceSays(t, adviceOn(t, 0, two+"#2"), "256 ranks on 64 nodes")
	adviceSays(t, adviceOn(t, exitFailed, two+"#3"), "there is no #3")
}

func TestAdviseOnAPurchase(t *testing.T) {
	example, path := call(t, "advise", "--show", "purchase").stdout, filepath.Join(t.TempDir(), "pool.yaml")
	ask := func(code int, from, to string, more ...string) string {
		if err := os.WriteFile(path, []byte(strings.Replace(example, from, to, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		return advised(t, code, append([]string{"--purchase", path}, more...)...)
	}
	adviceSays(t, ask(0, "", ""), "Cost of the same work", "what 64 nodes of Ethernet do in 5 years", "Break-even price")
	adviceSays(t, ask(0, "node-purchase: 9000", "node-purchase: 900", "--format", "json"), `"choice": "Ethernet"`, `"kind": "purchase"`)
	adviceSays(t, ask(exitFailed, "", "", "--rdma-price", "3"), "leave out --rdma-price")
	for _, c := range [][3]string{
		{"share: 50%", "share: 60%", "add up to 110%"},
		{"share: 50%", "share: 50", "line 12: share"},
		{"9000", "9.000", "may mark thousands"},
		{"9000", "$9,000", "no currency sign"},
		{"fixed-cost: 15000", "node-price: 2", "either node-purchase"},
		{"name: RoCE", "name: ethernet", "two options"},
		{"roce-25", "roce-52", "did you mean roce-25?"},
		{"nodes: 64", "nodes: 8", "takes 16 nodes, and the pool has 8"},
		{"share: 50%", "share: 50%\n    runs: {Myrinet: x}", "no option is named Myrinet"},
		{"format_version: 1", "format_version: 2", "use a newer mpibench"},
	} {
		adviceSays(t, ask(exitFailed, c[0], c[1]), path, c[2])
	}
}

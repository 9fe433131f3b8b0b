package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
)

const maxYAMLBytes = 64 << 10

const yamlHint = "'mpibench advise --show cfd-halo' prints an example"

func readYAML(source string, data []byte) (*Workload, error) {
	if len(data) > maxYAMLBytes || slices.Contains(data, 0) {
		return nil, fmt.Errorf("not a profile, an mpiP or IPM report, or a YAML workload of up to %s",
			units.Bytes(maxYAMLBytes))
	}
	root, err := yamlfile.Parse(data)
	var w *Workload
	if err == nil {
		w, err = readJob(root, source)
	}
	if at, ok := errors.AsType[yamlfile.LineError](err); ok {
		return nil, fmt.Errorf("line %d: %w", at.Line, err)
	}
	return w, err
}

func readJob(root yamlfile.Node, source string) (*Workload, error) {
	w := &Workload{Name: strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)), Source: source, Origin: Supplied}
	var compute, waiting, runTime, mpiTime time.Duration
	var traffic yamlfile.Node
	version, perNode, steps := 1, 1, 1
	s := yamlfile.Keys{}
	s.Keep("traffic", &traffic)
	yamlfile.Value(s, "format-version", &version, parseWhole)
	yamlfile.Value(s, "name", &w.Name, yamlfile.Text)
	yamlfile.Value(s, "nodes", &w.Nodes, parseWhole)
	yamlfile.Value(s, "ranks-per-node", &perNode, parseWhole)
	yamlfile.Value(s, "steps", &steps, parseWhole)
	yamlfile.Value(s, "compute", &compute, units.ParseDuration)
	yamlfile.Value(s, "waiting", &waiting, units.ParseDuration)
	yamlfile.Value(s, "run-time", &runTime, units.ParseDuration)
	yamlfile.Value(s, "mpi-time", &mpiTime, units.ParseDuration)
	given, err := s.Read(root, "a workload", yamlHint)
	w.Timed = given["run-time"] || given["mpi-time"]
	switch {
	case version > 1:
		return nil, fmt.Errorf("written in format version %d, and this mpibench reads version 1; "+
			"use a newer mpibench", version)
	case err != nil:
		return nil, err
	case w.Nodes < 2 || !given["ranks-per-node"]:
		return nil, errors.New("give nodes, which must be 2 or more for any traffic to cross a network, and ranks-per-node")
	case float64(w.Nodes)*float64(perNode) > math.MaxInt32:
		return nil, errors.New("nodes times ranks-per-node is more than MPI can number")
	case w.Timed && (given["compute"] || given["waiting"] || !given["mpi-time"]), cmp.Or(compute, runTime) == 0:
		return nil, errors.New("give either compute, the time outside MPI, or both run-time and mpi-time from a real run")
	case mpiTime >= runTime && w.Timed:
		return nil, errors.New("mpi-time must be less than run-time, of which it is a part")
	}
	w.Ranks = w.Nodes * perNode
	rank := Rank{Compute: cmp.Or(compute, runTime-mpiTime), MPI: cmp.Or(waiting, mpiTime)}
	if traffic.Items == nil {
		if !w.Timed || !traffic.Empty() {
			return nil, yamlfile.Node{Line: max(traffic.Line, 1)}.Errorf(
				"give traffic as a list, with entries such as: - {call: allreduce, size: 8, count: 100}")
		}
		w.Unsized = "it lists no traffic"
	}
	for _, item := range traffic.Items {
		t, err := readTraffic(item, w.Ranks)
		if err != nil {
			return nil, err
		}
		t.Count *= float64(steps)
		rank.Sent = append(rank.Sent, t)
	}
	w.Members = []Rank{rank}
	return w, nil
}

func readTraffic(item yamlfile.Node, ranks int) (Traffic, error) {
	t, size, atOnce, s := Traffic{Ranks: ranks}, 0, 1, yamlfile.Keys{}
	yamlfile.Value(s, "call", &t.Op, parseOp)
	yamlfile.Value(s, "size", &size, units.ParseBytes)
	yamlfile.Value(s, "count", &t.Count, parseCount)
	yamlfile.Value(s, "at-once", &atOnce, parseWhole)
	yamlfile.Value(s, "off-node", &t.OffNode, units.ParseShare)
	yamlfile.Value(s, "ranks", &t.Ranks, parseWhole)
	given, err := s.Read(item, "an entry of traffic", yamlHint)
	switch {
	case err != nil:
	case !given["call"] || !given["count"] || !given["size"] && t.Op != Barrier:
		err = item.Errorf("an entry of traffic needs call, size and count")
	case t.Op == Send && given["ranks"], t.Op != Send && (given["at-once"] || given["off-node"]):
		err = item.Errorf("at-once and off-node are for call: send, and ranks is for collectives")
	case t.Ranks > ranks:
		err = item.Errorf("ranks is %d, and the job has only %d", t.Ranks, ranks)
	}
	t.Bytes, t.AtOnce, t.Placed = float64(size), float64(atOnce), given["off-node"]
	return t, err
}

func parseOp(text string) (Op, error) {
	if op, known := opOf(text); known && sizedByReports(text) {
		return op, nil
	}
	names := []string{}
	for _, op := range ops {
		names = append(names, string(op))
	}
	name, err := suggest.Choose("call", text, slices.Compact(slices.Sorted(slices.Values(names))))
	return Op(name), err
}

func parseCount(text string) (float64, error) {
	if v, ok := amount(text); ok && v > 0 && v <= 1e15 {
		return v, nil
	}
	return 0, fmt.Errorf("%q is not a count; write a number above 0, without commas", text)
}

func parseWhole(text string) (int, error) {
	if v, err := parseCount(text); err == nil && v == math.Trunc(v) && v <= math.MaxInt32 {
		return int(v), nil
	}
	return 0, fmt.Errorf("%q is not a whole number from 1 to %d, written without commas", text, math.MaxInt32)
}

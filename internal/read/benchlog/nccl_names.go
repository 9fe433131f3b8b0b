package benchlog

import (
	"fmt"
	"path/filepath"
	"strings"
)

// blocks is how many times the row's count of elements fits its size, or 0 for an unknown datatype.
func (r ncclRow) blocks() int {
	for bits, bytes := range map[string]int{"8": 1, "16": 2, "32": 4, "64": 8} {
		if strings.HasSuffix(r.datatype, bits) {
			return rankCount(fmt.Sprint(r.size / (r.elements * bytes)))
		}
	}
	return 0
}

// identifyNCCL infers the program from a row, since only recent versions print its name.
// Where two print the same columns, the file's name decides, or else the more common one is taken, with a warning.
func (s *source) identifyNCCL(run ncclRun, r ncclRow) string {
	reduces, split := r.operation != "none", r.blocks() > 1
	var alike []string
	switch {
	case r.rooted && reduces:
		return "reduce_perf"
	case r.rooted && !split:
		return "broadcast_perf"
	case r.rooted:
		alike = []string{"gather_perf", "scatter_perf"}
	case split && reduces:
		return "reduce_scatter_perf"
	case split && r.inPlaceUnchecked:
		return "alltoall_perf"
	case split && !run.printsOperation:
		return "all_gather_perf"
	case split || !reduces:
		alike = []string{"all_gather_perf", "alltoall_perf"}
	case r.busBandwidth > 1.2*r.bandwidth:
		return "all_reduce_perf"
	case r.inPlaceUnchecked:
		return "sendrecv_perf"
	default:
		alike = []string{"all_reduce_perf", "sendrecv_perf"}
	}
	name := notWord().ReplaceAllString(strings.ToLower(filepath.Base(s.file)), "")
	for _, program := range alike {
		if strings.Contains(name, strings.ReplaceAll(strings.TrimSuffix(program, "_perf"), "_", "")) {
			return program
		}
	}
	guess := unnamedTest
	guess.what += ", and is taken for " + alike[0] + ", not " + alike[1]
	s.skips.add(guess, run.common.header)
	return alike[0]
}

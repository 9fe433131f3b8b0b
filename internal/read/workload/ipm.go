package workload

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

type ipmTask struct {
	Rank int `xml:"mpi_rank,attr"`
	Size int `xml:"mpi_size,attr"`
	Job  struct {
		Hosts int `xml:"nhosts,attr"`
	} `xml:"job"`
	Host string `xml:"host"`
	Perf struct {
		Wall float64 `xml:"wtime,attr"`
		MPI  float64 `xml:"mtime,attr"`
	} `xml:"perf"`
	Command string `xml:"cmdline"`
	// Functions hold total bytes. Entries, which only a full log has, hold one size and peer each.
	Functions []struct {
		Name  string  `xml:"name,attr"`
		Count float64 `xml:"count,attr"`
		Bytes float64 `xml:"bytes,attr"`
		Times string  `xml:",chardata"`
	} `xml:"regions>region>func"`
	Entries []struct {
		Call  string  `xml:"call,attr"`
		Count float64 `xml:"count,attr"`
		Bytes float64 `xml:"bytes,attr"`
		Times string  `xml:",chardata"`
		Peer  int     `xml:"orank,attr"`
	} `xml:"hash>hent"`
}

func readIPMLog(source string, data []byte) (*Workload, error) {
	var log struct {
		Tasks []ipmTask `xml:"task"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false // IPM does not escape command lines
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) {
		return charmap.ISO8859_1.NewDecoder().Reader(r), nil
	}
	if err := decoder.Decode(&log); err != nil {
		line, _ := decoder.InputPos()
		return nil, fmt.Errorf("line %d: the IPM log is cut off or damaged (%w); copy the file again", line, err)
	}
	if len(log.Tasks) == 0 {
		return nil, errors.New("the IPM log lists no task")
	}
	first := log.Tasks[0]
	w := ipmWorkload(source, first.Command, max(first.Size, len(log.Tasks)), first.Job.Hosts)
	hosts := map[int]string{}
	for _, task := range log.Tasks {
		hosts[task.Rank] = task.Host
	}
	var ranks []reported
	for _, task := range log.Tasks {
		r := reported{host: task.Host, wall: task.Perf.Wall, mpi: task.Perf.MPI}
		r.calls = task.calls(hosts, len(hosts) == w.Ranks)
		damaged := func(c reportedCall) bool { return !plausible(c.count, c.bytes) }
		if !plausible(r.wall, r.mpi) || slices.ContainsFunc(r.calls, damaged) {
			return nil, fmt.Errorf("task %d holds a negative or impossible number; the IPM log is damaged", task.Rank)
		}
		ranks = append(ranks, r)
	}
	err := w.setMembers(ranks)
	if len(first.Entries) == 0 && w.Unsized == "" {
		w.warn("mean-sizes", w.Source+" has only each function's total bytes, "+
			"so every message is taken to have the mean size.", "IPM_LOG=full records each size and peer.")
	}
	return w, err
}

func plausible(a, b float64) bool { return a >= 0 && b >= 0 && a < 1e18 && b < 1e18 }

func (t ipmTask) calls(hosts map[int]string, allHosts bool) []reportedCall {
	var calls []reportedCall
	for _, e := range t.Entries {
		host, known := hosts[e.Peer]
		calls = append(calls, reportedCall{name: e.Call, count: e.Count, bytes: e.Bytes, sized: true,
			seconds: ipmSeconds(e.Times), placed: allHosts && known, offNode: host != t.Host})
	}
	if calls != nil {
		return calls
	}
	for _, f := range t.Functions {
		meanBytes := f.Bytes / max(f.Count, 1)
		calls = append(calls, reportedCall{name: f.Name, count: f.Count, bytes: meanBytes, sized: f.Bytes > 0,
			seconds: ipmSeconds(f.Times)})
	}
	return calls
}

// ipmSeconds reads the total that begins an element's times. It is zero if there is none.
func ipmSeconds(times string) float64 {
	first, _, _ := strings.Cut(strings.TrimSpace(times), " ")
	if total, ok := amount(first); ok {
		return total
	}
	return 0
}

func ipmWorkload(source, command string, ranks, nodes int) *Workload {
	w := &Workload{Source: source + " (IPM)", Origin: Imported, Timed: true, Ranks: ranks}
	w.Nodes = max(min(nodes, ranks), 0)
	if words := strings.Fields(command); len(words) > 0 {
		w.Name = path.Base(words[0])
	}
	return w
}

func readIPMBanner(source string, data []byte) (*Workload, error) {
	find := func(pattern string) string {
		if match := regexp.MustCompile(`(?im)` + pattern).FindSubmatch(data); match != nil {
			return string(match[1])
		}
		return ""
	}
	ranks, errRanks := strconv.Atoi(find(`mpi_tasks\s*:\s*(\d+)`))
	nodes, _ := strconv.Atoi(find(`mpi_tasks\s*:\s*\d+\s+on\s+(\d+)`))
	longestWall := find(`^\s*#\s*wallclock\s*:?(?:[ \t]+\S+){3}[ \t]+(\S+)`) // only in the full banner
	wall, okWall := amount(cmp.Or(longestWall, find(`wallclock\s*:\s*(\S+)`)))
	share, okShare := amount(find(`%comm\s*:\s*(\S+)`))
	if errRanks != nil || !okWall || !okShare {
		return nil, errors.New("the IPM banner lacks mpi_tasks, wallclock or %comm; copy all of it")
	}
	// The full banner has the least time of any rank, which is the busiest one's.
	mpi, full := amount(find(`^\s*#\s*MPI\s*:?(?:[ \t]+[\d.e+-]+){2}[ \t]+(\S+)[ \t]+\S+`))
	if !full {
		mpi = wall * share / 100
	}
	w := ipmWorkload(source, find(`command\s*:[ \t]*(.*)`), ranks, nodes)
	err := w.setMembers([]reported{{wall: wall, mpi: mpi}})
	w.Caveats, w.Unsized = nil, "an IPM banner has no message sizes (the XML log of IPM_LOG=full has them)"
	return w, err
}

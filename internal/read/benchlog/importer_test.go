package benchlog

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

// digest writes all that a result holds, a line for each point, pair and warning.
func digest(r *results.Result) []string {
	var lines []string
	for _, p := range r.Points {
		line := fmt.Sprintf("%s %s ranks=%d %dB %.7g %s", p.Path, p.Probe, p.Ranks, p.Size, p.Values(), p.Unit)
		if p.Statistic != results.StatisticMean {
			line += " (" + string(p.Statistic) + ")"
		}
		if p.Memory != hostMemory {
			line += " " + p.Memory
		}
		if p.Hosts > 0 {
			line += fmt.Sprintf(" hosts=%d", p.Hosts)
		}
		if p.Streams > 1 {
			line += fmt.Sprintf(" streams=%d", p.Streams)
		}
		if p.Variant != "" {
			line += " {" + p.Variant + "}"
		}
		lines = append(lines, line)
	}
	for p := range r.AllPairs() {
		lines = append(lines, fmt.Sprintf("%s>%s %.7g us %.7g MB/s", p.From, p.To, p.LatencyMicroseconds, p.BandwidthMBPerS))
	}
	for _, w := range r.Warnings {
		lines = append(lines, w.Message)
	}
	return lines
}

// example is a log and its whole digest. A wanted line need only begin the actual one.
type example struct {
	name, file, text string
	options          Options
	want             []string
}

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			if e.file == "" {
				e.file = "log"
			}
			if got := digest(mustImport(t, e.options, e.file, e.text)); !slices.EqualFunc(got, e.want, strings.HasPrefix) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(e.want, "\n"))
			}
		})
	}
}

// The fixtures are the output of IMB 2021.10 and of Debian 12's perftest.
func TestRealOutput(t *testing.T) {
	for file, want := range map[string][]string{
		"imb-2021-all.txt": {
			"mpi latency ranks=2 8B [1.26] us", "mpi Sendrecv ranks=2 16B [0.4] us", "mpi reduce ranks=2 8B [0.32] us",
			"mpi reduce-scatter ranks=2 32B [0.62] us", "mpi barrier ranks=2 0B [0.22] us", "mpi broadcast ranks=2 16B [0.35] us",
		},
		"imb-2021-bands.txt":  {"mpi bandwidth ranks=2 16B [96.95] MB/s", "mpi bibandwidth ranks=2 16B [71.02] MB/s"},
		"imb-2021-multi1.txt": {"mpi Multi-PingPong-2x2 ranks=4 8B [2.91] us", "mpi barrier ranks=4 0B [5.82] us"},
		"imb-2021-rma.txt":    {"mpi Unidir_put-non-aggregate ranks=2 8B [2.18] us", "mpi Unidir_put-aggregate ranks=2 8B [0.39] us"},
		"imb-2021-out-of-memory.txt": {
			"mpi latency ranks=2 4194304B [292.66] us", "skipped, since the tool ran out of memory or time: \"8388608 out-of-mem.",
		},
		"perftest-write-bw.txt":           {"rdma ib_write_bw ranks=2 4096B [2.873098] MB/s", "the same launch has given these figures already"},
		"perftest-read-bw-gbit.txt":       {"rdma ib_read_bw ranks=2 65536B [4.7665] MB/s"},
		"perftest-send-bidirectional.txt": {"rdma ib_send_bw-bidirectional ranks=2 4096B [4.099932] MB/s"},
		"perftest-write-lat-duration.txt": {"rdma ib_write_lat-avg ranks=2 8B [2563.46] us\n"},
		"perftest-send-lat.txt": {
			"rdma ib_send_lat ranks=2 8B [3359.41] us (median)", "rdma ib_send_lat-p99 ranks=2 8B [20302.85] us (99th percentile)",
		},
	} {
		result := mustImport(t, Options{}, file, readText(t, "testdata/"+file))
		got := strings.Join(digest(result), "\n") + "\n"
		for _, line := range want {
			if !strings.Contains(got, line) {
				t.Errorf("%s lacks %q in\n%s", file, line, got)
			}
		}
		if p := result.Points[0]; p.Origin.File != file || p.Carrier.Software != (p.Origin.Tool == "perftest") {
			t.Errorf("%s: the origin is %+v and the carrier %+v", file, p.Origin, p.Carrier)
		}
	}
}

func TestFilesBecomeRepeatsButToolsDoNot(t *testing.T) {
	im := New(Options{Path: "efa"})
	for _, text := range []string{imbTable("2019", "", "PingPong", "#bytes #repetitions t[usec] Mbytes/sec\n8 10 3.00 2.67\n"), osuLatency + "8 1.00\n", osuLatency + "8 2.00\n"} {
		if err := im.Import(t.Context(), "log", text); err != nil {
			t.Fatal(err)
		}
	}
	result, err := im.Result(), im.Err()
	want := []string{"efa PingPong ranks=2 8B [3] us", "efa latency ranks=2 8B [1 2] us"}
	if err != nil || !slices.Equal(digest(result), want) {
		t.Errorf("got %q, %v; want %q", digest(result), err, want)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "log: holds no table",
		"8 1.00\n16 1.10\n":                 "keep the tables' titles and headers",
		osuLatency + "Segmentation fault\n": "log, line 1: a table without figures",
		"src,dst,lat(us)\n":                 "log, line 1: a table without figures",
		"\nsrc,dst,bandwidth\na,b,1\n":      `log: line 2: the column "bandwidth" gives no clear unit`,
		"src,dst,size,lat(us)\na,b,8,1\na,b,16,1\n": `line 3: the column "size" holds "8" and "16"`,
		"Size,Bandwidth (MB/s)\n8,\"12,042\"\n":     `line 2: the comma in "12,042"`,
		"1 2.00 3.00\n2 4.00 6.00\n":                "holds no table",
		"src,dst,bw(MB/s)\na,b,\"12,042\"\n":        `line 2: the comma in "12,042"`,
		"probe,path,ranks,size_bytes,value\n1\n":    "mpibench's own CSV",
	} {
		if _, err := importText(t, Options{}, "log", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestImportStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := New(Options{}).Import(ctx, "log", strings.Repeat(osuLatency+"8 1.00\n", 5000)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

// A cut may lose rows, and must never change one.
func TestEveryCutOfALogKeepsOnlyTrueFigures(t *testing.T) {
	for _, whole := range []string{
		osuLatency + "8 12.34\n16 123.45\n",
		imbTable("2019", "", "Uniband", "#bytes #repetitions Mbytes/sec Msg/sec\n   8 10  8.00 1000000\n  16 10 16.16 1010000\n"),
		imbTable("2019", "", "Allreduce", imbCollective+"8 10 1.00 3.00 12.34\n"),
		"RDMA_Write BW Test\n#bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n8 10 99.00 98.76 0.123456\n",
		readText(t, "testdata/iperf3-parallel-reverse.txt"),
		readText(t, "testdata/nccl-allgather.json"),
		readText(t, "testdata/perftest-read-lat.json"),
		readText(t, "testdata/netpipe.out"),
		readText(t, "testdata/netpipe.txt"),
		readText(t, "testdata/cases/split-row.log"),
		"# Collective test starting: all_reduce_perf\n" + ncclColumns + "8 2 float sum -1 12.34 0.00 0.00 0 1.00 0.00 0.00 0\n",
	} {
		figures := digest(mustImport(t, Options{}, "log", whole))
		for cut := range len(whole) {
			result, err := importText(t, Options{}, "log", whole[:cut])
			if err != nil {
				continue
			}
			for _, line := range digest(result)[:len(result.Points)] {
				if !slices.Contains(figures, line) {
					t.Errorf("%q gives %s", whole[:cut], line)
				}
			}
		}
	}
}

// longLogs repeat their nth part to any length, each in a way that could make some list long.
var longLogs = map[string]func(n int) string{
	"repeats": func(n int) string {
		return fmt.Sprintf("%s1%28.2f\n8%28.2f\n64%27.2f\n4096%25.2f\n", osuLatency, 1.5, 1+float64(n%97)/100, 2.5, 4.5)
	},
	"sizes": func(n int) string {
		if n == 0 {
			return osuLatency
		}
		return fmt.Sprintf("%-20d 1.50\n", n)
	},
	"hosts": func(n int) string {
		return fmt.Sprintf("n%d: # OSU MPI Latency Test\nn%[1]d: # Size Latency (us)\nn%[1]d: 8 1.50\n", n)
	},
	"pairs": func(n int) string { return fmt.Sprintf("src,dst,lat(us)\nn%d,n%d,1.50\n", n, n+1) },
	"documents": func(n int) string {
		return fmt.Sprintf("%s8 1.50\n{\"job\": %d}\n{ not JSON\n", osuLatency, n)
	},
	"warnings": func(n int) string { return fmt.Sprintf("%s8 1.50\n%d more processes\nUCX WARN %[2]d\n", osuLatency, n) },
}

func longLog(part func(int) string, size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		text.WriteString(part(n))
	}
	return text.String()
}

func TestMemoryGrowsLinearly(t *testing.T) {
	for name, part := range longLogs {
		allocated := func(size int) float64 {
			text := longLog(part, size)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			mustImport(t, Options{}, "log", text)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if growth := allocated(800_000) / allocated(100_000); growth > 16 {
			t.Errorf("%s: 8 times the text allocates %.1f times the memory", name, growth)
		}
	}
}

func BenchmarkImport(b *testing.B) {
	for name, part := range longLogs {
		for _, megabytes := range []int{10, 100} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				text := longLog(part, megabytes*1e6)
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					mustImport(b, Options{}, "log", text)
				}
			})
		}
	}
}

package benchlog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/results"
)

const (
	osuLatency    = "# OSU MPI Latency Test v7.4\n# Size          Latency (us)\n"
	osuBandwidth  = "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n"
	osuAllreduce  = "# OSU MPI Allreduce Latency Test v7.4\n# Size       Avg Latency(us)\n"
	imbCollective = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
	ncclColumns   = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
)

func imbTable(version, options, name, table string) string {
	return fmt.Sprintf("# Intel(R) MPI Benchmarks %s, MPI-1 part\n# IMB-MPI1 %s\n# Benchmarking %s\n# #processes = 2\n%s", version, options, name, table)
}

func TestOSU(t *testing.T) {
	four := Options{Ranks: 4}
	checkExamples(t, []example{
		{name: "noise between rows", text: osuLatency + "1 1.00\n[17.5] [n1:7:0] ucp.c:12 UCX WARN no device\n3 more processes\n2 1.10\nElapsed: 4 5.00\n12 34\n", want: []string{
			"mpi latency ranks=2 1B [1] us", "mpi latency ranks=2 2B [1.1] us",
			"log, line 4: the log holds a warning", `log, lines 5, 8: skipped, since the row does not fit its table: "3 more processes"`,
		}},
		{name: "headers dropped from later repeats", text: osuLatency + "1 1.00\n2 2.00\n1 3.00\n2 4.00\n", want: []string{
			"mpi latency ranks=2 1B [1 3] us", "mpi latency ranks=2 2B [2 4] us",
		}},
		{name: "two hosts interleaved", text: "a: # OSU MPI Latency Test\nb: # OSU MPI Bandwidth Test\nb: # Size Bandwidth (MB/s)\na: # Size Latency (us)\nb: 8 50.00\na: 8 1.00\n", want: []string{
			"mpi latency ranks=2 8B [1] us", "mpi bandwidth ranks=2 8B [50] MB/s",
		}},
		{name: "the flag wins over a command", options: four, text: "+ mpirun -np 16 ./osu_allreduce\n" + osuAllreduce + "8 5.00\n" + osuAllreduce + "8 3.00\n", want: []string{
			"mpi allreduce ranks=4 8B [5] us {ranks in the log 16}", "mpi allreduce ranks=4 8B [3] us", "log, line 2: --ranks is used, although",
		}},
		{name: "datatypes are not repeats", options: four, text: osuAllreduce + "# Datatype: MPI_CHAR.\n8 5.00\n# Datatype: MPI_INT.\n# Size Avg Latency(us)\n8 3.00\n", want: []string{
			"mpi allreduce ranks=4 8B [5] us {datatype char}", "mpi allreduce ranks=4 8B [3] us {datatype int32}",
		}},
		{name: "text after the title", text: "# OSU MPI Latency Test v7.4srun: job 7 queued\n# Size Latency (us)\n8 1.00\n", want: []string{"mpi latency ranks=2 8B [1] us"}},
		{name: "GPU buffers", text: "# OSU MPI-CUDA Latency Test v7.2\n# Send Buffer on DEVICE (D) and Receive Buffer on DEVICE (D)\n# Size Latency (us)\n8 4.00\n", want: []string{
			"mpi latency ranks=2 8B [4] us gpu",
		}},
		{name: "validation and tails", text: "# OSU MPI Latency Test v7.4\n# Size Avg Latency(us) Validation P99 Tail Lat(us)\n1 1.00 Pass 2.00\n2 1.00 Fail 2.00\n", want: []string{
			"mpi latency ranks=2 1B [1] us", `log, line 2: a column that is not imported: "P99 Tail Lat(us)"`, "log, line 4: skipped, since the tool found wrong data",
		}},
		{name: "no title", text: "# Size Bandwidth (MB/s)\n8 50.00\n", options: four, want: []string{
			"mpi osu_unnamed ranks=4 8B [50] MB/s", "log, line 1: the table does not say which test",
		}},
		{name: "no title but a file name", file: "2019-osu_bibw.log", text: "# Size Bandwidth (MB/s)\n8 50.00\n", want: []string{"mpi bibandwidth ranks=2 8B [50] MB/s"}},
		{name: "pairs", text: "== a -> b ==\n" + osuLatency + "8 1.00\n" + osuBandwidth + "1048576 900.00\nmpirun --host a,c osu_bw\n" + osuBandwidth + "1048576 500.00\n" + osuBandwidth + "1048576 100.00\n", want: []string{
			"mpi latency ranks=2 8B [1] us", "mpi bandwidth ranks=2 1048576B [900 500] MB/s hosts=2", "mpi bandwidth ranks=2 1048576B [100] MB/s",
			"a>b 1 us 900 MB/s", "a>c 0 us 500 MB/s", "Beside its curves, the result holds 2 pairs",
		}},
	})
}

func TestOSUProgramNames(t *testing.T) {
	for title, want := range map[string]string{
		"MPI All-to-All Personalized Exchange Latency Test": "osu_alltoall",
		"MPI Non-blocking All-to-All Latency Test":          "osu_ialltoall",
		"MPI-ROCM Bi-Directional Bandwidth Test":            "osu_bibw",
		"MPI Reduce_scatter Latency Test":                   "osu_reduce_scatter",
		"MPI Multi Latency Test":                            "osu_multi_lat",
		"MPI_Put Latency Test":                              "osu_put_latency",
		"MPI_Get Bandwidth Test":                            "osu_get_bw",
		"One Sided MPI_Put Bi-directional Bandwidth Test":   "osu_put_bibw",
		"MPI_Put-CUDA Latency Test":                         "osu_put_latency",
		"MPI_Fetch_and_op latency Test":                     "osu_fop_latency",
		"OpenSHMEM Barrier Latency Test":                    "osu_openshmem_barrier",
	} {
		if got := osuProgram(title); got != want {
			t.Errorf("%q is %s, want %s", title, got, want)
		}
	}
}

func TestIMB(t *testing.T) {
	const stream, row = "#bytes #repetitions Mbytes/sec Msg/sec\n", imbCollective + "8 10 1.00 3.00 2.00\n"
	checkExamples(t, []example{
		{name: "Mbytes of 2^20", text: imbTable("4.1 Update 1", "", "Uniband", stream+"1048576 10 1000.00 1000\n"), want: []string{"mpi bandwidth ranks=2 1048576B [1048.576] MB/s"}},
		{name: "Mbytes of 10^6", text: imbTable("2018", "", "Uniband", stream+"1048576 10 1048.58 1000\n"), want: []string{"mpi bandwidth ranks=2 1048576B [1048.58] MB/s"}},
		{name: "many pairs", text: strings.Replace(imbTable("2018", "", "Uniband", stream+"8 10 8.00 1000000\n"), "= 2", "= 8", 1), want: []string{"mpi message-rate ranks=8 8B [1000000] msg/s"}},
		{name: "whole vector until 2018", text: imbTable("2018", "", "Reduce_scatter", row), want: []string{"mpi reduce-scatter ranks=2 8B [2] us"}},
		{name: "no barriers before 4.1", text: imbTable("3.2.4", "", "Bcast", row), want: []string{"mpi broadcast ranks=2 8B [2] us (back-to-back mean)"}},
		{name: "options", text: imbTable("2019", "-off_cache -1 -root_shift 1", "Bcast", row), want: []string{"mpi broadcast ranks=2 8B [2] us (mean, moving root, cold cache)"}},
		{name: "time-out", text: imbTable("2019", "", "Alltoall", row+"16 time-out.; Time limit (secs_per_sample * msg_sizes_list_len) is over\n"), want: []string{
			"mpi alltoall ranks=2 8B [2] us", "log, line 7: skipped, since the tool ran out of memory or time",
		}},
		{name: "two launches", text: strings.Repeat(imbTable("2019", "", "Allgather", row), 2), want: []string{"mpi allgather ranks=2 8B [2 2] us"}},
	})
}

func TestPerftest(t *testing.T) {
	const table = " #bytes #iterations BW peak[MiB/sec] BW average[MiB/sec] MsgRate[Mpps]\n"
	checkExamples(t, []example{
		{name: "intervals are one launch", text: "RDMA_Read BW Test\n" + table + "64 9 0.00 1000.00 0.1\n64 9 0.00 3000.00 0.3\n", want: []string{"rdma ib_read_bw ranks=2 64B [2097.152] MB/s"}},
		{name: "both ends without banners", file: "ib_send_bw.txt", text: strings.Repeat(table+"64 9 0.00 1000.00 0.1\n", 4), want: []string{
			"rdma ib_send_bw ranks=2 64B [1048.576 1048.576] MB/s", "ib_send_bw.txt, lines 3, 7: skipped, since the same launch",
		}},
		{name: "datagrams from a GPU", text: "$ ib_send_bw --use_cuda=0\nSend BW Test\nConnection type : UD\n" + table + "64 9 0.00 1000.00 0.1\n", want: []string{
			"rdma ib_send_bw-ud ranks=2 64B [1048.576] MB/s gpu",
		}},
		{name: "a silent server", text: "RDMA_Read Latency Test\n" + osuLatency + "8 1.00\n", want: []string{"mpi latency", "log, line 1: a table without figures"}},
	})
}

func TestOSUStatistics(t *testing.T) {
	pairs := func(setting string) string {
		return "# OSU MPI Multiple Bandwidth / Message Rate Test\n" + setting + "# Size MB/s Messages/s\n8 8.00 1000000.00\n"
	}
	for text, want := range map[string]results.Statistic{
		pairs("# [ pairs: 1 ] [ window size: 64 ]\n"): "mean",
		pairs("# [ pairs: 2 ] [ window size: 64 ]\n"): "mean over pairs",
		pairs(""): "mean over pairs",
		"# OSU MPI Bandwidth Test v7.4\n# Size Bandwidth (MB/s) Transmit Size\n8 8.00 4\n": "mean, derived datatype",
	} {
		if got := mustImport(t, Options{}, "log", text).Points[0].Statistic; got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestNCCL(t *testing.T) {
	row := func(fields string, inPlace string) string {
		return ncclColumns + fields + " 20.00 0.05 0.08 0 19.00 0.05 0.08 " + inPlace + "\n"
	}
	const rest = " [20] us (back-to-back mean) gpu"
	checkExamples(t, []example{
		{name: "allreduce", options: Options{Ranks: 8}, text: row("1024 256 float sum -1", "0"), want: []string{"nccl allreduce ranks=8 1024B" + rest}},
		{name: "reduce-scatter", text: row("1024 64 float sum -1", "0"), want: []string{"nccl reduce-scatter ranks=4 1024B" + rest}},
		{name: "alltoall", text: row("1024 64 float none -1", "N/A"), want: []string{"nccl alltoall ranks=4 256B" + rest}},
		{name: "broadcast", options: Options{Ranks: 8}, text: row("1024 512 half none 0", "0"), want: []string{"nccl broadcast ranks=8 1024B" + rest}},
		{name: "a guess", text: row("1024 64 float none -1", "0"), want: []string{
			"nccl allgather ranks=4 256B" + rest, "log, line 1: the table does not say which test it is from, and is taken for all_gather_perf",
		}},
		{name: "named", text: "# Collective test starting: gather_perf\n" + row("1024 64 float none 0", "0") + "# Collective test concluded: gather_perf\n" + row("1024 64 float sum -1", "0"), want: []string{
			"nccl gather_perf ranks=4 1024B" + rest, "nccl reduce-scatter",
		}},
		{name: "CPU time", text: strings.ReplaceAll(row("1024 64 float sum -1", "0"), " time", " cputime"), want: []string{
			"nccl reduce-scatter ranks=4 1024B [20] us (back-to-back mean, CPU time)",
		}},
		{name: "options hold for one table", text: "$ ./reduce_scatter_perf -z 1 -a 3\n# Blocking Enabled: wait for completion\n" +
			row("1024 64 float sum -1", "0") + row("1024 64 float sum -1", "0"), want: []string{
			"nccl reduce-scatter ranks=4 1024B [20] us (blocking mean, slowest rank)", "nccl reduce-scatter ranks=4 1024B" + rest,
		}},
		{name: "wrong data", options: Options{Ranks: 8}, text: row("1024 256 float sum -1", "0") + "2048 512 float sum -1 20.00 0.1 0.2 0 19.00 0.1 0.2 17\n", want: []string{
			"nccl allreduce ranks=8 1024B", "log, line 3: skipped, since the tool found wrong data",
		}},
	})
}

func TestMatrix(t *testing.T) {
	want := []string{"a>b 1.5 us 1250 MB/s", "b>a 2 us 0 MB/s"}
	checkExamples(t, []example{
		{name: "header last", text: "a,b,1.5,1250\nb,a,2,\nsrc,dst,lat(us),bandwidth((Mbytes/sec)\n", want: want},
		{name: "a European spreadsheet", text: "From;To;Latency (µs);Bandwidth (MB/s);\na;b;1,5;1.250,0;\n;;;;\nb;a;2;N/A;\n", want: want},
		{name: "other units and columns", text: "note\tbw_gbps\tdst\tsrc\tlat_ns\n\"x, y\"\t10\tb\ta\t1500\nz\t\ta\tb\t2000\n", want: want},
		{name: "skipped rows", text: "src,dst,lat(us),bw(MB/s)\na,a,0.1,9\na,b,1.5,1250.0\nb,a,timeout,\nb,c,1.5,12", want: []string{
			want[0], "log, line 2: skipped, since the host sends to itself", "log, line 4: skipped, since the row does not fit", "log, line 5: skipped, since the file ends",
		}},
	})
}

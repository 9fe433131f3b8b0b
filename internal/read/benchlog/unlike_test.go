package benchlog

import "testing"

func TestLibrariesAndGPUsKeepRunsApart(t *testing.T) {
	const table = "\n# OSU MPI Bandwidth Test v5.6.2\n# Size Bandwidth (MB/s)\n8 60.00\n"
	const run, bandwidth = "+ mpirun -np 2 osu_bw" + table, "mpi bandwidth ranks=2 8B "
	onGPU := func(model string) string {
		return "#   Rank  0 Pid 1 on a device  0 [0x00] " + model + "\n#   Rank  1 Pid 2 on b device  0 [0x00] " + model +
			"\n# Collective test starting: all_reduce_perf" +
			"\n# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n" +
			"1024 256 float sum -1 10.0 0.10 0.10 0 10.0 0.10 0.10 0\n# Avg bus bandwidth : 0.1\n"
	}
	const allreduce = "nccl allreduce ranks=2 1024B "
	checkExamples(t, []example{
		{name: "launchers", text: "+ /opt/a/bin/mpirun -np 2 osu_bw" + table + "+ mpiexec.mpich -n 2 osu_bw" + table,
			want: []string{bandwidth + "[60] MB/s {launcher /opt/a/bin/mpirun}", bandwidth + "[60] MB/s {launcher mpiexec.mpich}"}},
		{name: "modules",
			text: "+ module load gcc openmpi/4.1\n" + run + "+ module load compiler/2024\n" + run + "+ module swap openmpi mpich\n" + run,
			want: []string{bandwidth + "[60 60] MB/s {MPI module openmpi/4.1}", bandwidth + "[60] MB/s {MPI module mpich}"}},
		{name: "GPUs", text: onGPU("Tesla K80") + onGPU("NVIDIA H100") + onGPU("Tesla K80"), want: []string{
			allreduce + "[10 10] us (back-to-back mean) gpu hosts=2 {GPU model Tesla K80}",
			allreduce + "[10] us (back-to-back mean) gpu hosts=2 {GPU model NVIDIA H100}",
		}},
		{name: "an export",
			text: "# mpibench: bandwidth on rdma, spin (software RDMA), 2 ranks on 2 hosts, from an incomplete run" + table +
				"# mpibench: bandwidth on rdma, block, 2 ranks on 2 hosts" + table + table,
			want: []string{
				"rdma bandwidth ranks=2 8B [60] MB/s hosts=2 {exported as spin (software RDMA)}",
				"rdma bandwidth ranks=2 8B [60] MB/s hosts=2 {exported as block}", bandwidth + "[60] MB/s",
			}},
	})
}

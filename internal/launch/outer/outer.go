// Package outer serves processes that the user started through a launcher, as in srun -N8 mpibench run.
package outer

import (
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"strconv"
	"strings"
)

// Step is this process's place among those that a launcher started together.
type Step struct {
	Rank int
	// Size is 0 where no variable or file gives it. Meet then asks the launcher, or refuses.
	Size     int
	launcher launcher
}

// launcher names the variables by which a launcher is known.
type launcher struct {
	rank, size string
	// needs is a further variable that it always sets.
	needs string
	// job expands to a name for the step.
	job string
	// localSize counts the ranks on this host.
	localSize string
	// mpirun is set for an MPI library's own launcher, under which even a single process is a rank.
	mpirun bool
	slurm  bool
}

const slurmJob = "$SLURM_CLUSTER_NAME $SLURM_JOB_ID $SLURM_STEP_ID"

// launchers are tried in order, since a launcher inherits the variables of one that it runs under.
// Those that give no size come last, as srun sets some of their variables too.
var launchers = []launcher{
	{
		rank: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE", localSize: "OMPI_COMM_WORLD_LOCAL_SIZE",
		mpirun: true, job: "$PMIX_NAMESPACE $OMPI_MCA_orte_precondition_transports $OMPI_MCA_orte_hnp_uri",
	},
	{rank: "PMI_RANK", size: "PMI_SIZE", needs: "MPI_LOCALRANKID", localSize: "MPI_LOCALNRANKS", mpirun: true, job: pmiJob},
	{rank: "PMI_ID", needs: pmiPortVariable, localSize: "MPI_LOCALNRANKS", mpirun: true},       // Hydra with -pmi-port
	{rank: "PMI_RANK", size: "PMI_SIZE", needs: "PMI_SMPD_KEY", mpirun: true, job: "$PMI_KVS"}, // MS-MPI's mpiexec

	{rank: "FLUX_TASK_RANK", size: "FLUX_JOB_SIZE", job: "$FLUX_JOB_ID"},
	{rank: "MV2_COMM_WORLD_RANK", size: "MV2_COMM_WORLD_SIZE", job: "$MPIRUN_ID"},    // MVAPICH's mpirun_rsh
	{rank: "JSM_NAMESPACE_RANK", size: "JSM_NAMESPACE_SIZE", job: "$PMIX_NAMESPACE"}, // IBM's jsrun
	{rank: "SLURM_PROCID", size: "SLURM_STEP_NUM_TASKS", job: slurmJob, slurm: true}, // sbatch sets only the rank
	{rank: "PMI_RANK", size: "PMI_SIZE", job: pmiJob},
	{rank: "PALS_RANKID", job: "$PALS_APID"},   // HPE Cray's mpiexec
	{rank: "ALPS_APP_PE", job: "$ALPS_APP_ID"}, // Cray's aprun
	{rank: "PMIX_RANK", job: "$PMIX_NAMESPACE"},
	{rank: "PMI_RANK", job: "$PMI_JOBID"},
}

const pmiJob = "$PMIX_NAMESPACE $PALS_APID"

// sizeVariable lets the user give the size under a launcher that gives only a rank.
const sizeVariable = "MPIBENCH_WORLD_SIZE"

// Find says whether the user started this process through a launcher, as a rank. An interactive shell is
// not a rank, nor is a single task of any launcher but mpirun: those are places to launch from.
func Find() (Step, bool) {
	for _, l := range launchers {
		rank, err := strconv.Atoi(os.Getenv(l.rank))
		size, _ := strconv.Atoi(os.Getenv(l.size))
		if err != nil || rank < 0 || l.size != "" && rank >= size || l.needs != "" && os.Getenv(l.needs) == "" {
			continue
		}
		if l.size == "" {
			given, _ := strconv.Atoi(os.Getenv(sizeVariable))
			size = cmp.Or(palsSize(), given)
		}
		if size == 1 && !l.mpirun || l.slurm && os.Getenv("SLURM_PTY_PORT") != "" {
			break
		}
		return Step{rank, size, l}, true
	}
	return Step{}, false
}

// jobName is shared by the processes of this step and no others. It is empty if the launcher gives none.
func (s Step) jobName() string { return strings.TrimSpace(os.ExpandEnv(s.launcher.job)) }

// palsSize reads the number of ranks from the header of the file in which PALS describes a launch, or is 0.
// The layout is that of pals_header_t in Slurm's mpi/cray_shasta plugin, the same in versions 1 and 5.
func palsSize() int {
	const ranksOffset = 80
	file, err := os.Open(os.Getenv("PALS_APINFO"))
	if err != nil {
		return 0
	}
	defer file.Close()
	var header [ranksOffset + 4]byte
	_, err = io.ReadFull(file, header[:])
	if version := binary.NativeEndian.Uint32(header[:]); err != nil || version < 1 || version > 5 {
		return 0
	}
	return int(binary.NativeEndian.Uint32(header[ranksOffset:]))
}

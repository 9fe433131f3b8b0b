//go:build linux

package launch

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
	Size   int
	Family Family
	// job is a name that the processes of this step share with no others, where the launcher gives one.
	job string
	// sign is the variable that gave the rank.
	sign string
}

// sizeVariable lets the user give the size under a launcher that gives only a rank.
const sizeVariable = "MPIBENCH_WORLD_SIZE"

// rankVariables are read in order, since a launcher inherits the variables of one that it runs under.
// Those without a size come last, as srun sets some of them too.
var rankVariables = []struct {
	family     Family
	rank, size string
	// job lists the variables that together name the step.
	job string
}{
	{OpenMPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE OMPI_MCA_orte_precondition_transports OMPI_MCA_orte_hnp_uri"},
	{Hydra, "PMI_RANK", "PMI_SIZE", "PMIX_NAMESPACE PALS_APID"},
	{Hydra, "PMI_ID", "", ""}, // with PMI_PORT, under mpiexec -pmi-port
	{Other, "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID"},
	{Other, "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MPIRUN_ID"},    // MVAPICH's mpirun_rsh
	{Other, "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "PMIX_NAMESPACE"}, // IBM's jsrun
	{Slurm, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", slurmStep},            // sbatch sets the first outside any step
	{Other, "PALS_RANKID", "", "PALS_APID"},                               // HPE Cray's mpiexec
	{Other, "ALPS_APP_PE", "", "ALPS_APP_ID"},                             // Cray's aprun
	{Other, "PMIX_RANK", "", "PMIX_NAMESPACE"},
	{Other, "PMI_RANK", "", "PMI_JOBID"},
}

const slurmStep = "SLURM_CLUSTER_NAME SLURM_JOB_ID SLURM_STEP_ID"

// Outer says whether the user started this process through a launcher, as one of several. Under any
// launcher but mpirun, a single task or an interactive shell is not that: it is a place to launch from.
func Outer() (Step, bool) {
	step, found := currentStep()
	single := step.Size == 1 && step.Family != OpenMPI && (step.Family != Hydra || os.Getenv("MPI_LOCALRANKID") == "")
	if single || step.Family == Slurm && os.Getenv("SLURM_PTY_PORT") != "" {
		return Step{}, false
	}
	return step, found
}

func currentStep() (Step, bool) {
	for _, v := range rankVariables {
		rank, errRank := strconv.Atoi(os.Getenv(v.rank))
		size, _ := strconv.Atoi(os.Getenv(v.size))
		if errRank != nil || rank < 0 || v.size != "" && rank >= size || v.rank == "PMI_ID" && os.Getenv("PMI_PORT") == "" {
			continue
		}
		if v.size == "" {
			given, _ := strconv.Atoi(os.Getenv(sizeVariable))
			size = cmp.Or(palsSize(), given)
		}
		step := Step{Rank: rank, Size: size, Family: v.family, sign: v.rank}
		// srun --mpi=pmi2 sets Hydra's variables, but not its local rank.
		if v.family == Hydra && os.Getenv("MPI_LOCALRANKID") == "" && os.Getenv("SLURM_STEP_NUM_TASKS") != "" {
			step.Family, v.job = Slurm, slurmStep
		}
		for name := range strings.FieldsSeq(v.job) {
			step.job = strings.TrimSpace(step.job + " " + os.Getenv(name))
		}
		return step, true
	}
	return Step{}, false
}

// palsSize reads the number of ranks from the header of the file in which PALS describes a launch, or is 0.
// The layout is that of pals_header_t in Slurm's mpi/cray_shasta plugin, the same in versions 1 to 5.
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

func rankVariable(family Family) string {
	for _, v := range rankVariables {
		if v.family == family {
			return v.rank
		}
	}
	return ""
}

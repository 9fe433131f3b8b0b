//go:build linux

package launch

import (
	"os"
	"strconv"
)

// Step is this process's place among those that a launcher started together.
type Step struct {
	Rank, Size int
	Family     Family
	// PMI is what an MPI library can use here: "pmix" (Open MPI), "pmi2" (MPICH), or empty for neither.
	PMI string
}

// rankVariables are read in order, since under mpirun in an allocation Slurm's count mpirun's daemons.
var rankVariables = []struct {
	family     Family
	rank, size string
}{
	{OpenMPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{Hydra, "PMI_RANK", "PMI_SIZE"},
	{Slurm, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}, // sbatch sets the first outside any step
}

// Outer says whether the user started this process through srun or mpirun, as one of several.
// Under srun a single task or an interactive shell is not that: it is a place to launch from.
func Outer() (Step, bool) {
	step, found := currentStep()
	if step.Family == Slurm && (step.Size == 1 || os.Getenv("SLURM_PTY_PORT") != "") {
		return Step{}, false
	}
	return step, found
}

func currentStep() (Step, bool) {
	for _, v := range rankVariables {
		rank, errRank := strconv.Atoi(os.Getenv(v.rank))
		size, errSize := strconv.Atoi(os.Getenv(v.size))
		if errRank != nil || errSize != nil || rank < 0 || rank >= size {
			continue
		}
		step := Step{Rank: rank, Size: size, Family: v.family}
		switch {
		case v.family == Hydra:
			step.PMI = "pmi2"
			// srun --mpi=pmi2 sets the same variables, but not Hydra's local rank.
			if os.Getenv("MPI_LOCALRANKID") == "" && os.Getenv("SLURM_STEP_NUM_TASKS") != "" {
				step.Family = Slurm
			}
		case os.Getenv("PMIX_NAMESPACE") != "":
			step.PMI = "pmix"
		}
		return step, true
	}
	return Step{}, false
}

func rankVariable(family Family) string {
	for _, v := range rankVariables {
		if v.family == family {
			return v.rank
		}
	}
	return ""
}

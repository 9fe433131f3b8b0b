//go:build linux

package outer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/meet"
)

func TestOuterReadsTheInnermostLauncher(t *testing.T) {
	const daemons = " SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"
	for variables, want := range map[string]Step{
		"":                                      {},
		"SLURM_PROCID=0 SLURM_NTASKS=4":         {}, // a batch script
		"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1": {},
		"SLURM_PTY_PORT=4000" + daemons:         {},
		"PMI_RANK=5 PMI_SIZE=2":                 {Rank: 5},
		daemons:                                 {Rank: 1, Size: 2},
		"PMI_RANK=1 PMI_SIZE=2" + daemons:       {Rank: 1, Size: 2},
		"PMIX_RANK=1 PALS_RANKID=1" + daemons:   {Rank: 1, Size: 2},
		"PMI_RANK=3 PMI_SIZE=8 MPI_LOCALRANKID=0" + daemons:                        {Rank: 3, Size: 8},
		"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=1" + daemons: {Rank: 3, Size: 8},
		"FLUX_TASK_RANK=2 FLUX_JOB_SIZE=4" + daemons:                               {Rank: 2, Size: 4},
		"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1 PMI_RANK=0 PMI_SIZE=1":                   {},
		"MV2_COMM_WORLD_RANK=2 MV2_COMM_WORLD_SIZE=4":                              {Rank: 2, Size: 4},
		"PALS_RANKID=1":                     {Rank: 1},
		"PMIX_RANK=2 MPIBENCH_WORLD_SIZE=3": {Rank: 2, Size: 3},
	} {
		t.Run(variables, func(t *testing.T) {
			lab.InJob(t, variables)
			got, outer := Find()
			if got.Rank != want.Rank || got.Size != want.Size || outer != (want != Step{}) {
				t.Errorf("got %+v, %v, want %+v", got, outer, want)
			}
		})
	}
}

func TestMeetingNamesWhatIsMissing(t *testing.T) {
	spec := launch.Spec{Timeout: 50 * time.Millisecond}
	for rank, want := range []string{"never reached rank 0", "rank 0's file is in none of"} {
		lab.InJob(t, fmt.Sprint("PMIX_NAMESPACE=7 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_SIZE=2 OMPI_COMM_WORLD_RANK=", rank))
		t.Setenv(meet.FolderVariable, t.TempDir())
		step, _ := Find()
		links, err := step.Meet(t.Context(), spec)
		if err == nil {
			err = links[1].Err
		}
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "50ms") {
			t.Errorf("rank %d got %v, want %q and the timeout", rank, err, want)
		}
	}
}

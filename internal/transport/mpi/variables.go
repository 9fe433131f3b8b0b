package mpi

import (
	"regexp"
	"strings"
)

// tuning matches the variables that tune an MPI library or the layers under it.
var tuning = regexp.MustCompile(`^(OMPI_MCA|MPIR_CVAR|MPIR_PARAM|MPICH|I_MPI|MV2|MVP|PSP|MSMPI` +
	`|UCX|UCC|HCOLL|SHARP|FI|PSM2|PSM3|HFI)_`)

// private matches those among them that a launcher sets for one job or rank, or that may hold a key.
var private = regexp.MustCompile(`^OMPI_MCA_(orte|ess|pmix|plm|ras|initial_wdir|num_procs|cpu_type` +
	`|shmem_RUNTIME|PREFIXES)` +
	`|^I_MPI_(HYDRA_|INFO_|PIN_(INFO|MAPPING)$)|^MV2_COMM_WORLD_|^MSMPI_(BIN|INC|LIB|BENCH|LOCAL|JOB)` +
	`|^HFI_NO_BACKTRACE$|_INTERFACE_HOSTNAME$` +
	`|(?i:UUID|SECRET|TOKEN|PASSWORD|_KEY($|_))`)

// variables picks the tuning variables from an environment.
func variables(environment []string) map[string]string {
	picked := map[string]string{}
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); tuning.MatchString(name) && !private.MatchString(name) {
			picked[name] = value
		}
	}
	return picked
}

//go:build linux

package launch

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// clearLaunchers hides any job that the tests themselves run in.
func clearLaunchers(t *testing.T) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"SLURM", "OMPI_", "PMI", "MPI_LOCAL", "PBS_", "LSB_", "PE_", "OAR_", "AZ_BATCH_", "CCP_", "FLUX_", "PALS_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
}

func setVariables(t *testing.T, pairs string) {
	clearLaunchers(t)
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestOuterReadsTheInnermostLauncher(t *testing.T) {
	const daemons = " SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"
	for variables, want := range map[string]Step{
		"":                                      {},
		"SLURM_PROCID=0 SLURM_NTASKS=4":         {}, // a batch script
		"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1": {},
		"SLURM_PTY_PORT=4000" + daemons:         {},
		"PMI_RANK=5 PMI_SIZE=2":                 {Rank: 5, Family: Other},
		daemons:                                 {Rank: 1, Size: 2, Family: Slurm},
		"PMI_RANK=1 PMI_SIZE=2" + daemons:       {Rank: 1, Size: 2, Family: Slurm},
		"PMIX_RANK=1 PALS_RANKID=1" + daemons:   {Rank: 1, Size: 2, Family: Slurm},
		"PMI_RANK=3 PMI_SIZE=8 MPI_LOCALRANKID=0" + daemons:                        {Rank: 3, Size: 8, Family: Hydra},
		"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 PMIX_NAMESPACE=1" + daemons: {Rank: 3, Size: 8, Family: OpenMPI},
		"FLUX_TASK_RANK=2 FLUX_JOB_SIZE=4" + daemons:                               {Rank: 2, Size: 4, Family: Other},
		"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=1 PMI_RANK=0 PMI_SIZE=1":                   {},
		"MV2_COMM_WORLD_RANK=2 MV2_COMM_WORLD_SIZE=4":                              {Rank: 2, Size: 4, Family: Other},
		"PALS_RANKID=0":                     {Family: Other},
		"PMIX_RANK=2 MPIBENCH_WORLD_SIZE=3": {Rank: 2, Size: 3, Family: Other},
	} {
		t.Run(variables, func(t *testing.T) {
			setVariables(t, variables)
			got, outer := Outer()
			if got.Rank != want.Rank || got.Size != want.Size || got.Family != want.Family || outer != (want != Step{}) {
				t.Errorf("got %+v, %v, want %+v", got, outer, want)
			}
		})
	}
}

func TestLauncherIsChosenForTheUser(t *testing.T) {
	programs := t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "srun"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs)
	nodefile := filepath.Join(programs, "nodes")
	if err := os.WriteFile(nodefile, []byte("n1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	here, _ := os.Hostname()
	for _, c := range []struct {
		variables, hosts string
		launcher         Launcher
		shell            string
	}{
		{"", "", Local, "ssh"},
		{"", "localhost 127.0.0.1 " + here, Local, "ssh"},
		{"", "n1 " + here, SSH, "ssh"},
		{"SLURM_JOB_NODELIST=n[1-3]", "n1 n3", Srun, "ssh"},
		{"SLURM_JOB_NODELIST=n[1-3]", "n1 n4", SSH, "ssh"},
		{"OAR_NODEFILE=" + nodefile, "n1", SSH, "oarsh"},
	} {
		t.Run(c.hosts, func(t *testing.T) {
			setVariables(t, c.variables)
			got, err := Spec{Hosts: strings.Fields(c.hosts)}.Resolve()
			if err != nil || got.Launcher != c.launcher || got.RemoteShell[0] != c.shell {
				t.Errorf("%s: got %s and %v (%v), want %s and %s", c.variables, got.Launcher, got.RemoteShell, err, c.launcher, c.shell)
			}
		})
	}
}

func TestBadLaunchersAreRefused(t *testing.T) {
	_, err := Spec{}.WithLauncher("aprun")
	wantError(t, err, `"aprun" is not a launcher`)
	_, err = Spec{Launcher: Local, Hosts: []string{"n1", "n2"}}.Resolve()
	wantError(t, err, "n[1-2]")
	_, err = Spec{Launcher: Mpirun, Program: "mpirun.absent"}.Resolve()
	wantError(t, err, "mpirun.absent was not found")
	_, err = Spec{Launcher: Mpirun, Program: "true"}.Resolve()
	wantError(t, err, "neither Open MPI's launcher nor MPICH's")
	_, err = Start(t.Context(), Spec{Hosts: []string{"n1"}, RemoteShell: []string{"no-such-shell"}})
	wantError(t, err, "n1", "no-such-shell", "not found")
}

func TestRoutesPutOurOwnAddressesLast(t *testing.T) {
	where := endpoint{}
	for _, address := range []string{"172.17.0.1", "10.9.0.2", "10.0.0.2"} {
		where.Addresses = append(where.Addresses, netip.MustParseAddr(address))
	}
	own := []netip.Prefix{netip.MustParsePrefix("10.0.0.1/24"), netip.MustParsePrefix("172.17.0.1/16")}
	if got, want := where.routes("n2", own), []string{"10.0.0.2", "n2", "10.9.0.2", "172.17.0.1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

//go:build linux

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// pathWith puts a launcher's own folder first, since Intel's mpirun finds its Hydra through PATH.
func pathWith(program string) string {
	folder, path := filepath.Dir(program), os.Getenv("PATH")
	if slices.Contains(filepath.SplitList(path), folder) {
		return "PATH=" + path
	}
	return "PATH=" + folder + string(filepath.ListSeparator) + path
}

func (s Spec) mpirun(count int) command {
	return command{
		argv:  []string{s.Program, "-np", strconv.Itoa(count)},
		env:   append(slices.Clone(sharedStep), pathWith(s.Program)), // in a Slurm job, it starts its daemons through srun
		grace: launcherGrace,
	}
}

func (s Spec) usesPlainSSH() bool { return slices.Equal(s.RemoteShell, []string{"ssh"}) }

// openMPI places each rank on its line of the hostfile.
func openMPI(s Spec, hosts []string, hostfile string) (command, string) {
	cmd := s.mpirun(len(hosts))
	cmd.argv = append(cmd.argv, "--hostfile", hostfile, "--map-by", "seq:oversubscribe", "-x", invitationVariable)
	if !slices.ContainsFunc(s.LauncherArgs, func(arg string) bool { return strings.Contains(arg, "-bind-to") }) {
		cmd.argv = append(cmd.argv, "--bind-to", "none") // version 5 refuses it twice
	}
	if os.Geteuid() == 0 {
		cmd.argv = append(cmd.argv, "--allow-run-as-root") // it runs only what root is running already
	}
	cmd.argv = append(cmd.argv, s.LauncherArgs...)
	// We say why a rank ended, and our ranks need no pause between signals.
	cmd.env = append(cmd.env, "OMPI_MCA_orte_allowed_exit_without_sync=1", "OMPI_MCA_odls_base_sigkill_timeout=0")
	if !s.usesPlainSSH() {
		shell := strings.Join(s.RemoteShell, " ")
		cmd.env = append(cmd.env, "OMPI_MCA_plm_rsh_agent="+shell, "PRTE_MCA_plm_ssh_agent="+shell)
	}
	var file strings.Builder
	for _, host := range hosts {
		fmt.Fprintln(&file, host)
	}
	return cmd, file.String()
}

// hydra places each run of ranks on its line of the hostfile.
func hydra(s Spec, hosts []string, hostfile string) (command, string) {
	cmd := s.mpirun(len(hosts))
	cmd.argv = slices.Concat([]string{s.Program, "-machinefile", hostfile, "-genvall"}, s.LauncherArgs, cmd.argv[1:])
	cmd.env = append(cmd.env, "I_MPI_PIN=off")
	cmd.omit = []string{"HYDRA_BINDING"}
	switch {
	case s.allHere():
		cmd.env = append(cmd.env, "HYDRA_LAUNCHER=fork", "I_MPI_HYDRA_BOOTSTRAP=fork")
	case !s.usesPlainSSH():
		shell, options := s.RemoteShell[0], strings.Join(s.RemoteShell[1:], " ")
		if path, err := exec.LookPath(shell); err == nil {
			shell = path
		}
		cmd.env = append(cmd.env, "HYDRA_LAUNCHER=ssh", "HYDRA_LAUNCHER_EXEC="+shell, "HYDRA_LAUNCHER_EXTRA_ARGS="+options,
			"I_MPI_HYDRA_BOOTSTRAP=ssh", "I_MPI_HYDRA_BOOTSTRAP_EXEC="+shell, "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS="+options)
	}
	var file strings.Builder
	for len(hosts) > 0 {
		run := 1
		for run < len(hosts) && hosts[run] == hosts[0] {
			run++
		}
		fmt.Fprintf(&file, "%s:%d\n", hosts[0], run)
		hosts = hosts[run:]
	}
	return cmd, file.String()
}

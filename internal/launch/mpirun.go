//go:build linux

package launch

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
func openMPI(s Spec, hosts, program []string, writeFile func(string) string) command {
	hostfile := writeFile(strings.Join(hosts, "\n") + "\n")
	cmd := s.mpirun(len(hosts))
	cmd.argv = append(cmd.argv, "--hostfile", hostfile, "--map-by", "seq:oversubscribe", "-x", invitationVariable)
	if !slices.ContainsFunc(s.LauncherArgs, func(arg string) bool { return strings.Contains(arg, "-bind-to") }) {
		cmd.argv = append(cmd.argv, "--bind-to", "none") // version 5 refuses it twice
	}
	if os.Geteuid() == 0 {
		cmd.argv = append(cmd.argv, "--allow-run-as-root") // it runs only what root is running already
	}
	cmd.argv = slices.Concat(cmd.argv, s.LauncherArgs, program)
	// We say why a rank ended, and our ranks need no pause between signals.
	cmd.env = append(cmd.env, "OMPI_MCA_orte_allowed_exit_without_sync=1", "OMPI_MCA_odls_base_sigkill_timeout=0")
	if !s.usesPlainSSH() {
		shell := strings.Join(s.RemoteShell, " ")
		cmd.env = append(cmd.env, "OMPI_MCA_plm_rsh_agent="+shell, "PRTE_MCA_plm_ssh_agent="+shell)
	}
	if slices.ContainsFunc(s.Hosts, func(host string) bool { return strings.Contains(host, ".") }) {
		// Otherwise it cuts each name at its first dot.
		cmd.env = append(cmd.env, "OMPI_MCA_orte_keep_fqdn_hostnames=1", "PRTE_MCA_prte_keep_fqdn_hostnames=1")
	}
	return cmd
}

// hydra places each run of ranks on its line of the hostfile.
func hydra(s Spec, hosts, program []string, writeFile func(string) string) command {
	cmd := s.mpirun(len(hosts))
	cmd.argv = slices.Concat([]string{s.Program, "-machinefile", writeFile(machinefile(hosts)), "-genvall"}, s.LauncherArgs, cmd.argv[1:], program)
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
	return cmd
}

func machinefile(hosts []string) string {
	var file strings.Builder
	for len(hosts) > 0 {
		run := 1
		for run < len(hosts) && hosts[run] == hosts[0] {
			run++
		}
		fmt.Fprintf(&file, "%s:%d\n", hosts[0], run)
		hosts = hosts[run:]
	}
	return file.String()
}

var beforeOpenMPI5 = regexp.MustCompile(`\) [1-4]\.`)

// addressesForLookalikes puts addresses in place of names that agree up to their first dot, such as
// worker.1.site and worker.2.site. Open MPI 5 takes those for one host, and starts all their ranks there.
func addressesForLookalikes(hosts []string) ([]string, error) {
	byLabel := map[string][]string{}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		label, _, _ := strings.Cut(host, ".")
		byLabel[label] = append(byLabel[label], host)
	}
	addresses := map[string]string{}
	for _, alike := range byLabel {
		for _, host := range alike {
			if len(alike) == 1 {
				break
			}
			address, err := net.ResolveIPAddr("ip", host)
			if err != nil {
				return nil, fmt.Errorf("%w; Open MPI 5 needs the address, since it takes %s and %s for one host", err, alike[0], alike[1])
			}
			addresses[host] = address.String()
		}
	}
	for i, host := range hosts {
		hosts[i] = cmp.Or(addresses[host], host)
	}
	return hosts, nil
}

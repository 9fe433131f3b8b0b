package mpirun

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/internal/launch/ssh"
)

// openMPI places each rank on its line of a hostfile.
func openMPI(g *launch.Group) (launch.Together, error) {
	s := g.Spec
	typed := func(option string) bool { return strings.Contains(strings.Join(s.LauncherArgs, " "), option) }
	options := []string{"-np", strconv.Itoa(len(g.Links)), "--map-by", "seq:oversubscribe", "-x", launch.InvitationVariable}
	if !typed("-bind-to") {
		options = append(options, "--bind-to", "none") // version 5 refuses it twice
	}
	if os.Geteuid() == 0 {
		options = append(options, "--allow-run-as-root") // it runs only what root is running already
	}
	// We say why a rank ended, and our ranks need no pause between signals.
	env := append(environment(s.Program),
		"OMPI_MCA_orte_allowed_exit_without_sync=1", "OMPI_MCA_odls_base_sigkill_timeout=0")
	if shell := strings.Join(ssh.Command(s), " "); !usesPlainSSH(s) {
		env = append(env, "OMPI_MCA_plm_rsh_agent="+shell, "PRTE_MCA_plm_ssh_agent="+shell)
	}
	if slices.ContainsFunc(s.Hosts, func(host string) bool { return strings.Contains(host, ".") }) {
		// Otherwise it cuts each name at its first dot.
		env = append(env, "OMPI_MCA_orte_keep_fqdn_hostnames=1", "PRTE_MCA_prte_keep_fqdn_hostnames=1")
	}
	// It would judge whether ranks share CPUs by the slots in the hostfile, which are only a list of ranks.
	if yield := "mpi_yield_when_idle"; s.CallsMPI && !typed(yield) && os.Getenv("OMPI_MCA_"+yield) == "" {
		g.Spec.Env = append(slices.Clone(s.Env), fmt.Sprintf("OMPI_MCA_%s=%t", yield, s.Crowded))
	}
	hosts, err := openMPIHosts(g)
	command := func(program []string, saveFile func(string) string) child.Command {
		start := []string{s.Program, "--hostfile", saveFile(strings.Join(hosts, "\n") + "\n")}
		return child.Command{Argv: slices.Concat(start, options, s.LauncherArgs, program), Env: env}
	}
	return launch.Together{Command: command, RankVariable: "OMPI_COMM_WORLD_RANK"}, err
}

var beforeVersion5 = regexp.MustCompile(`\) [1-4]\.`)

// openMPIHosts names each link's host for Open MPI. Version 5 takes names that agree up to their first dot,
// such as worker.1.site and worker.2.site, for one host. It gets addresses for those.
func openMPIHosts(g *launch.Group) (hosts []string, err error) {
	firstLabel := func(host string) string { return strings.Split(host, ".")[0] }
	lastSeen, shared := map[string]string{}, map[string]bool{} // by first label
	for _, link := range g.Links {
		host, label := link.Host, firstLabel(link.Host)
		if g.Spec.IsHere(host) {
			host, _ = os.Hostname() // the only name for it that the sequential mapper knows
		}
		hosts = append(hosts, host)
		shared[label] = shared[label] || cmp.Or(lastSeen[label], host) != host
		lastSeen[label] = host
	}
	for i, host := range hosts {
		if label := firstLabel(host); shared[label] && !beforeVersion5.MatchString(version(g.Spec.Program)) {
			address, err := net.ResolveIPAddr("ip", host)
			if err != nil {
				return nil, fmt.Errorf("%w; Open MPI 5 needs addresses to tell hosts named %s.* apart", err, label)
			}
			hosts[i] = address.String()
		}
	}
	return hosts, nil
}

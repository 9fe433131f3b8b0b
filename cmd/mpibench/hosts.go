package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/results"
)

// hostFlags say which hosts to use, how to start on them, and which of their networks to use.
type hostFlags struct {
	cmd *cobra.Command
	targets.Request
	network string
}

func addHostFlags(cmd *cobra.Command) *hostFlags {
	h := &hostFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringArrayVar(&h.Lists, "hosts", nil,
		"`list` of hosts, such as 'n[1-4],login' (default: the batch job's, or this host)")
	given := func(text string) (*string, error) { return &text, nil }
	parsedFlag(flags, &h.File, "hostfile", "`file` of hosts, as any MPI or batch system writes it", given)
	parsedFlag(flags, &h.Partition, "partition", "use the nodes of the Slurm partition with this `name`", given)
	flags.StringArrayVar(&h.Exclude, "exclude", nil, "`list` of hosts to leave out")
	flags.StringVar(&h.Launcher, "launcher", "auto",
		"`name` of what starts the ranks: "+strings.Join(launchers.Names(), ", ")+", or a program such as mpirun.mpich")
	flags.StringVar(&h.LauncherArgs, "launcher-args", "", "more `options` for the launcher, quoted as in a shell")
	flags.StringVar(&h.RemoteShell, "remote-shell", "", "`command` to use in place of ssh, such as 'ssh -p 2222'")
	flags.StringVar(&h.network, "interface", "",
		"`name` or subnet of the network to use (default: the fastest that joins all hosts)")
	flags.StringVar(&h.PortRange, "port-range", "", "`ports` to listen on, such as 50000-50100 (default: any)")
	h.AddPodFlags(flags)
	cmd.MarkFlagsMutuallyExclusive("hosts", "hostfile", "partition", "selector")
	_ = cmd.RegisterFlagCompletionFunc("launcher",
		cobra.FixedCompletions(append(launchers.Names(), "auto"), cobra.ShellCompDirectiveDefault))
	return h
}

// resolve works out the hosts and the launcher. Planned hosts are used if the flags name none.
func (h *hostFlags) resolve(planned ...string) (launch.Spec, error) {
	return h.Resolve(h.cmd.Context(), planned, h.cmd.ErrOrStderr())
}

// apply puts the flags that were given over a plan's own settings.
func (h *hostFlags) apply(network *results.Network) {
	network.Interface = cmp.Or(h.network, network.Interface)
	network.PortRange = cmp.Or(h.PortRange, network.PortRange)
}

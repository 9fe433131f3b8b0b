//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/collect/targets"
	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/render/console"
	"github.com/mpibench/mpibench/results"
)

// hostFlags say which hosts to use, how to start on them, and which of their networks to use.
type hostFlags struct {
	cmd *cobra.Command
	targets.Choice
	launcher, remoteShell, launcherArgs string
	network, portRange                  string
}

func addHostFlags(cmd *cobra.Command) *hostFlags {
	h := &hostFlags{cmd: cmd}
	flags := cmd.Flags()
	flags.StringArrayVar(&h.Lists, "hosts", nil, "`list` of hosts, such as 'n[1-4],login' (default: the batch job's, or this host)")
	given := func(text string) (*string, error) { return &text, nil }
	parsedFlag(flags, &h.File, "hostfile", "`file` of hosts, as any MPI or batch system writes it", given)
	parsedFlag(flags, &h.Partition, "partition", "use the nodes of the Slurm partition with this `name`", given)
	flags.StringArrayVar(&h.Exclude, "exclude", nil, "`list` of hosts to leave out")
	flags.StringVar(&h.launcher, "launcher", "auto",
		"`name` of what starts the ranks: "+strings.Join(launchers.Names(), ", ")+", or a program such as mpirun.mpich")
	flags.StringVar(&h.launcherArgs, "launcher-args", "", "more `options` for the launcher, quoted as in a shell")
	flags.StringVar(&h.remoteShell, "remote-shell", "", "`command` to use in place of ssh, such as 'ssh -p 2222'")
	flags.StringVar(&h.network, "interface", "", "`name` or subnet of the network to use (default: the fastest that joins all hosts)")
	flags.StringVar(&h.portRange, "port-range", "", "`ports` to listen on, such as 50000-50100 (default: any)")
	cmd.MarkFlagsMutuallyExclusive("hosts", "hostfile", "partition")
	_ = cmd.RegisterFlagCompletionFunc("launcher",
		cobra.FixedCompletions(append(launchers.Names(), "auto"), cobra.ShellCompDirectiveDefault))
	return h
}

// resolve returns a spec with each host once, and no hosts for this one alone.
// The hosts are those of the flags, or else of the plan, or else of the batch job.
func (h *hostFlags) resolve(planned ...string) (launch.Spec, error) {
	spec, err := launchers.Named(launch.Spec{Stderr: h.cmd.ErrOrStderr()}, strings.TrimSpace(h.launcher))
	if err != nil {
		return spec, fmt.Errorf("--launcher: %w", err)
	}
	if spec.RemoteShell, err = shlex.Split(h.remoteShell); err != nil {
		return spec, fmt.Errorf("--remote-shell: %w", err)
	}
	if spec.LauncherArgs, err = shlex.Split(h.launcherArgs); err != nil {
		return spec, fmt.Errorf("--launcher-args: %w", err)
	}
	if spec.Ports, err = handshake.ParsePorts(h.portRange); err != nil {
		return spec, fmt.Errorf("--port-range: %w", err)
	}
	if _, isRank := outer.Find(); isRank {
		if h.named() || h.Exclude != nil || spec.Launcher != nil {
			return spec, errors.New("a launcher has started these ranks already; leave out --hosts, --hostfile and --launcher, " +
				"and choose the hosts with its own options")
		}
		return spec, nil
	}
	var traits launch.Traits
	if spec.Launcher != nil {
		traits = spec.Launcher.Traits()
	}
	hosts, err := h.Hosts(h.cmd.Context(), planned, !traits.ThisHostOnly, console.New(h.cmd.ErrOrStderr()).Note)
	if err != nil {
		return spec, err
	}
	if len(hosts) == 0 && traits.NeedsHosts {
		return spec, fmt.Errorf("--launcher %s needs hosts; give --hosts or --hostfile, or run inside a batch job", traits.Name)
	}
	return launchers.Resolve(spec.WithHosts(hosts))
}

// named says whether the user gave hosts.
func (h *hostFlags) named() bool { return h.Named() }

// apply puts the flags that were given over a plan's own settings.
func (h *hostFlags) apply(network *results.Network) {
	if h.network != "" {
		network.Interface = h.network
	}
	if h.portRange != "" {
		network.PortRange = h.portRange
	}
}

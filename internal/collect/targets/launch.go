package targets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/google/shlex"

	"github.com/mpibench/mpibench/internal/handshake"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
	"github.com/mpibench/mpibench/internal/launch/outer"
	"github.com/mpibench/mpibench/internal/render/console"
)

// Request is a choice of hosts, and how to start on them. Each text is as its flag takes it, and may be empty.
type Request struct {
	Choice
	Launcher, LauncherArgs, RemoteShell, PortRange string
	Pods                                           launch.PodOptions
}

// Resolve returns a spec with each host once, and no hosts for this one alone. The hosts are those of
// the choice, or else the planned ones, or else those of the batch job.
func (r *Request) Resolve(ctx context.Context, planned []string, stderr io.Writer) (launch.Spec, error) {
	spec, err := r.parse(stderr)
	if err != nil {
		return spec, err
	}
	if _, isRank := outer.Find(); isRank {
		if r.Named() || r.Exclude != nil || spec.Launcher != nil {
			return spec, errors.New("a launcher has started these ranks already; " +
				"leave out --hosts, --hostfile and --launcher, and choose the hosts with its own options")
		}
		return spec, nil
	}
	var traits launch.Traits
	if spec.Launcher != nil {
		traits = spec.Launcher.Traits()
	}
	if r.Selector != nil {
		spec, planned, err = selectHosts(ctx, spec, *r.Selector)
		if err != nil {
			return spec, err
		}
	}
	hosts, err := r.Hosts(ctx, planned, !traits.ThisHostOnly && !spec.InPods(), console.New(stderr).Note)
	if err != nil {
		return spec, err
	}
	if len(hosts) == 0 && spec.InPods() {
		return spec, fmt.Errorf("--launcher %s needs nodes; give --hosts, --hostfile or --selector", traits.Name)
	}
	if len(hosts) == 0 && traits.NeedsHosts {
		return spec, fmt.Errorf("--launcher %s needs hosts; give --hosts or --hostfile, or run inside a batch job",
			traits.Name)
	}
	return launchers.Resolve(spec.WithHosts(hosts))
}

func (r *Request) parse(stderr io.Writer) (launch.Spec, error) {
	spec, err := launchers.Named(launch.Spec{Stderr: stderr, Pods: r.Pods}, strings.TrimSpace(r.Launcher))
	if err != nil {
		return spec, fmt.Errorf("--launcher: %w", err)
	}
	spec.RemoteShell, err = splitWords(r.RemoteShell)
	if err != nil {
		return spec, fmt.Errorf("--remote-shell: %w", err)
	}
	spec.LauncherArgs, err = splitWords(r.LauncherArgs)
	if err != nil {
		return spec, fmt.Errorf("--launcher-args: %w", err)
	}
	spec.Ports, err = handshake.ParsePorts(r.PortRange)
	if err != nil {
		return spec, fmt.Errorf("--port-range: %w", err)
	}
	return spec, r.checkPodFlags(spec)
}

// splitWords splits as sh does, except that on Windows a backslash belongs to a path.
func splitWords(text string) ([]string, error) {
	if filepath.Separator == '\\' {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return shlex.Split(text)
}

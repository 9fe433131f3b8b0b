package launch

import (
	"context"
	"io"
)

// PodLauncher is a Launcher that makes a pod on each host, and starts its processes there.
// No other launcher can reach into those pods, and a batch job's hosts mean nothing to it.
type PodLauncher interface {
	Launcher
	// Select returns the hosts whose labels match. The spec must be resolved, and needs no hosts.
	Select(ctx context.Context, s Spec, selector string) ([]string, error)
	// Preview writes what Start would create for a resolved spec. It contacts nothing.
	Preview(w io.Writer, s Spec) error
}

// InPods says whether the spec's launcher is a PodLauncher.
func (s Spec) InPods() bool {
	_, inPods := s.Launcher.(PodLauncher)
	return inPods
}

// PodOptions are what the user asks of a PodLauncher's pods. Each text is as its flag takes it.
type PodOptions struct {
	Image                                 string
	HostNetwork                           bool
	Resources, ExtraNetworks, Tolerations []string
	// TemplateFile is the path of a pod template. Prepare reads it into Template, once, since it may be a pipe.
	TemplateFile string
	Template     []byte
}

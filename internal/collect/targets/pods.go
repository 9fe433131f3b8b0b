package targets

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/launchers"
)

// PodFlags are the names of the flags that AddPodFlags adds, with spaces between them.
const PodFlags = "selector image host-network resource extra-network toleration pod-template"

// AddPodFlags adds the flags for a launcher that makes pods.
func (r *Request) AddPodFlags(flags *pflag.FlagSet) {
	flags.Func("selector", "on Kubernetes, use the nodes with these `labels`, such as pool=gpu", func(text string) error {
		r.Selector = &text
		return nil
	})
	pods := &r.Pods
	flags.StringVar(&pods.Image, "image", "", "on Kubernetes, the `image` of the pods")
	flags.BoolVar(&pods.HostNetwork, "host-network", false,
		"on Kubernetes, measure the nodes' own network, in place of the pod network")
	flags.StringSliceVar(&pods.Resources, "resource", nil,
		"on Kubernetes, each `name=amount` that a pod asks for, such as rdma/hca=1")
	flags.StringSliceVar(&pods.ExtraNetworks, "extra-network", nil,
		"on Kubernetes, `names` of networks for Multus to attach to each pod")
	flags.StringSliceVar(&pods.Tolerations, "toleration", nil,
		"on Kubernetes, `taints` to tolerate, each KEY[=VALUE][:EFFECT], or all")
	flags.StringVar(&pods.TemplateFile, "pod-template", "", "on Kubernetes, a Pod's manifest `file` to start from")
}

// checkPodFlags refuses flags that the launcher would ignore.
func (r *Request) checkPodFlags(spec launch.Spec) error {
	if spec.InPods() || r.Selector == nil && reflect.ValueOf(r.Pods).IsZero() {
		return nil
	}
	return fmt.Errorf("only --launcher kubernetes takes --%s; give it too", strings.ReplaceAll(PodFlags, " ", ", --"))
}

// selectHosts resolves the spec of a launcher that makes pods, and asks it for the hosts that match the selector.
func selectHosts(ctx context.Context, spec launch.Spec, selector string) (launch.Spec, []string, error) {
	if strings.TrimSpace(selector) == "" {
		return spec, nil, errors.New("--selector is empty; for every node, give kubernetes.io/os=linux")
	}
	spec, err := launchers.Resolve(spec)
	if err != nil {
		return spec, nil, err
	}
	hosts, err := spec.Launcher.(launch.PodLauncher).Select(ctx, spec, selector)
	if err != nil {
		return spec, nil, fmt.Errorf("--selector: %w", err)
	}
	if len(hosts) == 0 {
		return spec, nil, fmt.Errorf("--selector: no node matches %q; see 'kubectl get nodes --show-labels'", selector)
	}
	return spec, hosts, nil
}

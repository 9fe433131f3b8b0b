// Package kubernetes starts processes in a pod on each node, through the user's own kubectl.
//
// A pod only sleeps. Each process is started in it by kubectl exec, whose stdin and stdout are its stream, as with
// ssh. So the job's secret is in no manifest, and the pods need no way to reach the coordinator.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
	"github.com/mpibench/mpibench/results"
)

// Launcher is never the default.
var Launcher launch.PodLauncher = launcher{}

type launcher struct{}

func (launcher) Traits() launch.Traits {
	return launch.Traits{Name: "kubernetes", Program: "kubectl", Programs: []string{"kubectl"}, NeedsHosts: true}
}

func (launcher) Suits(launch.Spec) bool { return false }

// Prepare reads the template, and refuses options that make no pod.
func (launcher) Prepare(s launch.Spec) (launch.Spec, error) {
	if len(s.RemoteShell) > 0 {
		return s, errors.New("--launcher kubernetes uses no --remote-shell; give kubectl's options in --launcher-args")
	}
	if i := slices.IndexFunc(s.Hosts, s.HasLogin); i >= 0 {
		return s, fmt.Errorf("a pod cannot take the user or port given for %s; give the node's name alone", s.Hosts[i])
	}
	if s.Pods.TemplateFile != "" && s.Pods.Template == nil {
		text, err := textfile.Read(s.Pods.TemplateFile, maxTemplateBytes)
		if err != nil {
			return s, fmt.Errorf("--pod-template: %w", err)
		}
		s.Pods.Template = text
	}
	_, err := podTemplate(s.Pods)
	return s, err
}

// Select includes nodes that are cordoned, since those are the ones that wait to be accepted.
func (launcher) Select(ctx context.Context, s launch.Spec, selector string) ([]string, error) {
	return newKubectl(s).nodes(ctx, "--selector="+selector)
}

// Start gives every failure as a LauncherError. A pod that does not start shows nothing of its node's network.
func (launcher) Start(ctx context.Context, g *launch.Group) error {
	work, err := newWorkload(g.Spec)
	if err != nil {
		return err
	}
	k := newKubectl(g.Spec)
	k.keepContext(ctx)
	release, err := work.create(ctx, k, g.Spec.Stderr)
	g.AtClose(release)
	if err != nil {
		return &launch.LauncherError{Err: err}
	}
	g.Pods = &results.Pods{Context: givenContext(g.Spec), Image: work.image(), HostNetwork: work.hostNetwork()}
	pods := work.follow(ctx, k)
	await := func(node string) error {
		<-pods[node].settled
		return pods[node].err
	}
	// Its error only sums up those of the links.
	_ = g.StartEachWhenReady(ctx, await, func(node string) child.Command {
		argv := k.argv("exec", "--stdin", "--container="+work.container(), work.podNames[node], "--", "sh")
		return child.Command{Argv: argv, Label: node + ": "}
	})
	for i, link := range g.Links {
		if link.Err != nil {
			g.Links[i].Err = &launch.LauncherError{Err: link.Err}
		} else if link.Conn != nil {
			g.Links[i].Conn = &stream{conn: link.Conn, kubectl: k, pod: work.podNames[link.Host]}
			g.Pods.CPULimit = max(g.Pods.CPULimit, pods[link.Host].cpuLimit())
		}
	}
	if !slices.ContainsFunc(g.Links, func(link launch.Link) bool { return link.Conn != nil }) {
		return g.Err()
	}
	return nil
}

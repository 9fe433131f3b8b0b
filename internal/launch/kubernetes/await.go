package kubernetes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/launch/child"
)

// outcome is a pod as it was last seen, and why it does not run.
type outcome struct {
	pod
	err error
	// settled is closed once the pod has started or failed. Only then may the rest be read.
	settled chan struct{}
}

// unschedulableLimit is how long a pod may be unschedulable. The scheduler also says so of one whose volume or
// device claim is only being made.
const unschedulableLimit = 5 * time.Second

// follow returns each node's outcome at once, and settles them in the background.
func (w *workload) follow(ctx context.Context, k *kubectl) map[string]*outcome {
	byNode, waiting := map[string]*outcome{}, map[string]*outcome{}
	for node, name := range w.podNames {
		byNode[node] = &outcome{settled: make(chan struct{})}
		waiting[name] = byNode[node]
	}
	go func() {
		err := w.await(ctx, k, waiting)
		if err == nil {
			w.explain(ctx, k, waiting)
		}
		for _, o := range waiting {
			o.err = cmp.Or(err, o.err)
			close(o.settled)
		}
	}()
	return byNode
}

// await settles the pods that start or fail, and takes them out of waiting, until there is no hope for the rest.
// The timeout begins again with each, since a cluster starts only so many pods in a second.
func (w *workload) await(ctx context.Context, k *kubectl, waiting map[string]*outcome) error {
	watching, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	changes := make(chan pod)
	go func() { stop(w.watch(watching, k, changes)) }()
	timeout := time.NewTimer(k.timeout)
	var retrying <-chan time.Time // is not nil while the scheduler may yet place a pod that it has refused
	for timedOut := false; !timedOut && len(waiting) > 0 && (retrying != nil || !allRefused(waiting)); {
		select {
		case <-watching.Done():
			return context.Cause(watching)
		case <-retrying:
			retrying = nil
		case <-timeout.C:
			timedOut = true
		case p := <-changes:
			if o := waiting[p.Metadata.Name]; o != nil && o.update(p) {
				delete(waiting, p.Metadata.Name)
				close(o.settled)
				timeout.Reset(k.timeout)
			} else if p.isRefused() {
				retrying = time.After(min(unschedulableLimit, k.timeout/2))
			}
		}
	}
	return nil
}

// update reports whether the pod has now started or failed.
func (o *outcome) update(p pod) (settled bool) {
	o.pod = p
	why, lasting := p.obstacle()
	if lasting {
		o.err = fmt.Errorf("its pod could not start: %v%s", why, remedy(why))
	}
	return lasting || p.isRunning()
}

func allRefused(pods map[string]*outcome) bool {
	for _, o := range pods {
		if !o.isRefused() {
			return false
		}
	}
	return true
}

// watch sends each pod as it is now, and again at every change. It returns only with an error.
func (w *workload) watch(ctx context.Context, k *kubectl, changes chan<- pod) error {
	argv := k.argv("get", "pods", "--selector="+instanceLabel+"="+w.name, "--watch", "--output=json")
	for {
		err := watchOnce(ctx, argv, changes)
		if !errors.Is(err, io.EOF) {
			return err
		}
		select { // the server, or a proxy before it, has ended the watch
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func watchOnce(ctx context.Context, argv []string, changes chan<- pod) error {
	process, err := child.Start(child.Command{Argv: argv}, io.Discard)
	if err != nil {
		return err
	}
	defer process.Terminate(0)
	defer process.Close()
	defer context.AfterFunc(ctx, func() { process.Close() })()
	for pods := json.NewDecoder(process); ; {
		var p pod
		if err := pods.Decode(&p); err != nil {
			return err
		}
		select {
		case changes <- p:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// explain gives an error to each pod that is still waiting. It does without what the user may not read.
func (w *workload) explain(ctx context.Context, k *kubectl, waiting map[string]*outcome) {
	var nodes []string
	var warnings map[string]reason
	if len(waiting) > 0 {
		nodes, _ = k.within(k.timeout / 4).nodes(ctx)
	}
	if !allRefused(waiting) {
		warnings = latestWarnings(ctx, k.within(k.timeout/4))
	}
	for node, name := range w.podNames {
		o := waiting[name]
		if o == nil {
			continue
		}
		why, _ := o.obstacle()
		switch {
		case len(nodes) > 0 && !slices.Contains(nodes, node):
			o.err = errors.New("the cluster has no node of this name; 'kubectl get nodes' lists them")
		case o.Spec.NodeName == "" && why != reason{}:
			o.err = fmt.Errorf("its pod could not be scheduled: %v%s", why, remedy(why))
		default:
			why = cmp.Or(warnings[name], why, reason{Message: "it is still pending"})
			o.err = fmt.Errorf("its pod did not start in %v: %v (if it is only slow, as at the first pull of an image, "+
				"raise --timeout)", k.timeout, why)
		}
	}
}

// latestWarnings returns the last warning about each pod. Only an event says why a network or a volume is not ready.
func latestWarnings(ctx context.Context, k *kubectl) map[string]reason {
	type event struct {
		reason
		InvolvedObject metadata
	}
	events, _ := ask[struct{ Items []event }](ctx, k, nil,
		"get", "events", "--field-selector=type=Warning,involvedObject.kind=Pod")
	warnings := map[string]reason{}
	for _, e := range events.Items { // an event's name ends in its time, and the list is in the order of names
		warnings[e.InvolvedObject.Name] = e.reason
	}
	return warnings
}

// remedy returns the next step for a common obstacle, in brackets.
func remedy(why reason) string {
	says := func(text string) bool { return strings.Contains(why.String(), text) }
	switch {
	case says("node.kubernetes.io/unreachable") || says("node.kubernetes.io/not-ready"):
		return " (the node is not ready)"
	case says("taint"):
		return " (see --toleration)"
	case says("Image"):
		return " (push the image to a registry that the nodes can read, or load it on each node)"
	case says("executable file"):
		return " (the image needs sh and sleep)"
	}
	return ""
}

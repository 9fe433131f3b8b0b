package kubernetes

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/mpibench/mpibench/internal/launch"
)

// workload is what one Start creates: a pod on each node, and the Job that owns them.
type workload struct {
	// name is the Job's, and is every object's value of instanceLabel.
	name     string
	template object
	// nodes has each node once, in the user's order.
	nodes    []string
	podNames map[string]string
	// hasOwnFields is set if the template holds fields of the user's, which may be misspelt.
	hasOwnFields bool
}

const instanceLabel = "app.kubernetes.io/instance"

func newWorkload(s launch.Spec) (*workload, error) {
	template, err := podTemplate(s.Pods)
	if err != nil {
		return nil, err
	}
	w := &workload{
		name: "mpibench-" + strings.ToLower(rand.Text()[:8]), podNames: map[string]string{},
		hasOwnFields: s.Pods.TemplateFile != "",
	}
	w.template = overlay(template, nest(w.name, "metadata", "labels", instanceLabel))
	for _, node := range s.Hosts {
		if w.podNames[node] == "" {
			w.nodes = append(w.nodes, node)
			w.podNames[node] = fmt.Sprint(w.name, "-", len(w.nodes)) // a node's name can be too long to be part of it
		}
	}
	return w, nil
}

func (w *workload) container() string { return dig[string](firstContainer(w.template), "name") }
func (w *workload) image() string     { return dig[string](firstContainer(w.template), "image") }
func (w *workload) hostNetwork() bool { return dig[bool](w.template, "spec", "hostNetwork") }

// job runs no pod of its own. It is there for its deadline: see lease.go.
// Its template is that of the pods, so that a cluster's policies judge both alike.
func (w *workload) job() object {
	return object{
		"apiVersion": "batch/v1", "kind": "Job",
		"metadata": overlay(dig[object](w.template, "metadata"), object{"name": w.name}),
		"spec": object{
			"parallelism": 0, "activeDeadlineSeconds": int(leaseTerm.Seconds()), "ttlSecondsAfterFinished": 0,
			"template": w.template,
		},
	}
}

// pods returns each node's pod. The Job is their owner and not their controller, or it would disown them.
func (w *workload) pods(jobUID string) []object {
	owner := object{"apiVersion": "batch/v1", "kind": "Job", "name": w.name, "uid": jobUID}
	var pods []object
	for _, node := range w.nodes {
		pods = append(pods, overlay(w.template, object{
			"apiVersion": "v1", "kind": "Pod",
			"metadata": object{"name": w.podNames[node], "ownerReferences": []any{owner}},
			"spec":     w.affinity(node),
		}))
	}
	return pods
}

// affinity ties a pod to a node, as a DaemonSet does. Unlike spec.nodeName it leaves the placing to the scheduler,
// which respects taints and resources, and says why it refuses.
func (w *workload) affinity(node string) object {
	path := []string{"affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"}
	named := object{"matchFields": []any{object{"key": "metadata.name", "operator": "In", "values": []any{node}}}}
	var terms []any
	for _, term := range dig[[]any](w.template["spec"], path...) { // a node must meet any one of them
		terms = append(terms, overlay(dig[object](term), named))
	}
	if terms == nil {
		terms = []any{named}
	}
	return nest(terms, path...)
}

// Preview writes the manifests as YAML.
func (launcher) Preview(out io.Writer, s launch.Spec) error {
	w, err := newWorkload(s)
	if err != nil {
		return err
	}
	var text strings.Builder
	text.WriteString("# Nothing was created. Each run has names of its own, and gives its pods the real uid of its Job.\n")
	for _, o := range append([]object{w.job()}, w.pods("unknown")...) {
		manifest, err := yaml.Marshal(o)
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "---\n%s", manifest)
	}
	_, err = io.WriteString(out, text.String())
	return err
}

package kubernetes

import (
	_ "embed" // for pod.yaml
	"errors"
	"fmt"
	"slices"

	"github.com/goccy/go-yaml"

	"github.com/mpibench/mpibench/internal/base/yamlfile"
	"github.com/mpibench/mpibench/internal/launch"
)

//go:embed pod.yaml
var usualPod []byte

const (
	maxTemplateBytes = 64 << 10
	// maxTemplateValues counts each use of an alias, so that a small file cannot grow without bound.
	maxTemplateValues = 10000
)

// podTemplate returns the metadata and the spec that all pods share: the usual ones, under the user's template,
// under the flags.
func podTemplate(options launch.PodOptions) (object, error) {
	var pod object
	if err := yaml.Unmarshal(usualPod, &pod); err != nil {
		return nil, err
	}
	if options.TemplateFile != "" {
		own, err := parseTemplate(options.Template, pod)
		if at, ok := errors.AsType[yamlfile.LineError](err); ok {
			return nil, fmt.Errorf("--pod-template: %s, line %d: %w", options.TemplateFile, at.Line, err)
		} else if err != nil {
			return nil, fmt.Errorf("--pod-template: %s: %w", options.TemplateFile, err)
		}
		pod = overlay(pod, own)
	}
	flags, err := fromFlags(options)
	if err != nil {
		return nil, err
	}
	pod = overlay(pod, flags)
	if dig[string](firstContainer(pod), "image") == "" {
		return nil, errors.New("--launcher kubernetes needs --image, such as the one that 'make image' builds")
	}
	return pod, nil
}

func firstContainer(pod object) object { return dig[object](dig[[]any](pod, "spec", "containers")[0]) }

// parseTemplate reads a Pod's manifest, or only its metadata and spec. Kubernetes checks the fields within them.
func parseTemplate(text []byte, model object) (object, error) {
	root, err := yamlfile.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(root.Fields) == 0 {
		return nil, errors.New("it has neither metadata nor spec; write it as a Pod's manifest")
	}
	if valuesLeft(root, maxTemplateValues) < 0 {
		return nil, fmt.Errorf("it has more than %d values, which is the limit", maxTemplateValues)
	}
	for _, f := range root.Fields {
		if f.Key.Text == "kind" && f.Value.Text != "Pod" {
			return nil, f.Value.Errorf("the kind is %.40q; give a Pod, or only a pod's metadata and spec", f.Value.Text)
		}
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, f.Key.Text) {
			return nil, f.Key.Errorf("%.40q is no part of a Pod; put it under metadata or spec", f.Key.Text)
		}
	}
	var pod object
	if err := yaml.Unmarshal(text, &pod); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if dig[any](pod, "spec", "nodeName") != nil {
		return nil, errors.New("spec.nodeName would put every pod on one node; remove it, and give --hosts")
	}
	// The rest of the metadata, such as the name, belongs to one pod.
	metadata := object{}
	for _, key := range []string{"namespace", "labels", "annotations"} {
		metadata[key] = dig[any](pod, "metadata", key)
	}
	return object{"metadata": metadata, "spec": pod["spec"]}, errors.Join(
		checkShape(model["metadata"], pod["metadata"], "metadata"), checkShape(model["spec"], pod["spec"], "spec"))
}

// valuesLeft takes a tree's values from an allowance, and stops as soon as that is below zero.
func valuesLeft(n yamlfile.Node, allowance int) int {
	allowance--
	for i := 0; i < len(n.Items) && allowance >= 0; i++ {
		allowance = valuesLeft(n.Items[i], allowance)
	}
	for i := 0; i < len(n.Fields) && allowance >= 0; i++ {
		allowance = valuesLeft(n.Fields[i].Value, allowance)
	}
	return allowance
}

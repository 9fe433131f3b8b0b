package kubernetes

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mpibench/mpibench/internal/launch"
)

// idle is what a pod runs. A first process ignores SIGTERM unless it asks for it.
const idle = "trap exit TERM; sleep 2147483647 & wait"

// fromFlags returns the part of a pod that the flags give, and the part that no template may change.
func fromFlags(options launch.PodOptions) (object, error) {
	container := object{"command": []any{"sh", "-c"}, "args": []any{idle}}
	if image := strings.TrimSpace(options.Image); image != "" {
		container["image"] = image
	}
	for _, text := range options.Resources {
		resources, err := parseResource(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--resource: %w", err)
		}
		container = overlay(container, object{"resources": resources})
	}
	var tolerations []any
	for _, text := range options.Tolerations {
		toleration, err := parseToleration(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--toleration: %w", err)
		}
		tolerations = append(tolerations, toleration)
	}
	spec := object{"restartPolicy": "Never", "containers": []any{container}, "tolerations": tolerations}
	if options.HostNetwork {
		spec["hostNetwork"] = true
	}
	pod := object{"spec": spec}
	if len(options.ExtraNetworks) > 0 {
		pod["metadata"] = nest(strings.Join(options.ExtraNetworks, ","), "annotations", networksAnnotation)
	}
	return pod, nil
}

var resourceForm = regexp.MustCompile(`^([\w./-]+) *= *(\d[\w.]*)$`)

// parseResource requests an amount, and limits the pod to it, as Kubernetes demands of a device.
// CPUs get no limit, since that would throttle a spinning rank.
func parseResource(text string) (object, error) {
	m := resourceForm.FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf("%.60q is not NAME=AMOUNT, such as rdma/hca=1 or cpu=2", text)
	}
	resources := object{"requests": object{m[1]: m[2]}}
	if m[1] != "cpu" {
		resources["limits"] = object{m[1]: m[2]}
	}
	return resources, nil
}

var taintForm = regexp.MustCompile(`^([\w./-]+)(?:=([\w.-]*))?(?::(\w+))?$`)

// parseToleration reads a taint as kubectl taint takes it. Without a value or an effect, any is tolerated.
func parseToleration(text string) (object, error) {
	toleration := object{"operator": "Exists"}
	if strings.EqualFold(text, "all") {
		return toleration, nil
	}
	m := taintForm.FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf("%.60q is not KEY[=VALUE][:EFFECT], such as nvidia.com/gpu:NoSchedule, or all", text)
	}
	toleration["key"] = m[1]
	if m[2] != "" {
		toleration["operator"], toleration["value"] = "Equal", m[2]
	}
	if m[3] == "" {
		return toleration, nil
	}
	effects := []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}
	for _, effect := range effects {
		if strings.EqualFold(m[3], effect) {
			toleration["effect"] = effect
			return toleration, nil
		}
	}
	return nil, fmt.Errorf("%.60q is no effect; use one of %s", m[3], strings.Join(effects, ", "))
}

package kubernetes

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/launch/child"
)

// pod is what is read of a pod that exists.
type pod struct {
	Metadata metadata
	Spec     struct {
		NodeName   string
		Resources  resources
		Containers []struct{ Resources resources }
	}
	Status struct {
		reason
		Phase, NominatedNodeName string
		Conditions               []struct {
			reason
			Type, Status string
		}
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type metadata struct {
	Name, Namespace, UID, DeletionTimestamp string
	Annotations                             map[string]string
}

// networksAnnotation asks Multus for extra networks. Kubernetes itself ignores it.
const networksAnnotation = "k8s.v1.cni.cncf.io/networks"

// lacksNetworks reports whether a running pod asked for extra networks, and nothing has reported attaching any.
// Multus does that before the containers start. Early versions spell the annotation with an s.
func (p *pod) lacksNetworks() bool {
	a := p.Metadata.Annotations
	return p.isRunning() && a[networksAnnotation] != "" &&
		a["k8s.v1.cni.cncf.io/network-status"] == "" && a["k8s.v1.cni.cncf.io/networks-status"] == ""
}

type resources struct{ Limits struct{ CPU string } }

type containerStatus struct {
	State struct {
		Running    *struct{}
		Waiting    *reason
		Terminated *struct {
			reason
			ExitCode int
		}
	}
}

// reason is Kubernetes's word for a state, and its sentence.
type reason struct{ Reason, Message string }

func (r reason) String() string {
	// The scheduler goes on to say of every node why evicting other pods would not help.
	message, _, _ := strings.Cut(r.Message, " preemption: ")
	message = strings.TrimRight(child.Printable(strings.Join(strings.Fields(message), " ")), ".,")
	return strings.Trim(r.Reason+": "+message, ": ")
}

// isRunning reports whether every container runs, so that kubectl exec can start a process.
func (p *pod) isRunning() bool {
	isStopped := func(c containerStatus) bool { return c.State.Running == nil }
	containers := p.Status.ContainerStatuses
	return p.Metadata.DeletionTimestamp == "" && len(containers) > 0 && !slices.ContainsFunc(containers, isStopped)
}

// isRefused reports whether the scheduler has found no room for the pod, and is not evicting others to make some.
func (p *pod) isRefused() bool {
	why, _ := p.condition("PodScheduled", "False")
	return why.Reason == "Unschedulable" && p.Status.NominatedNodeName == ""
}

// lastingWaits are the kubelet's reasons for a waiting container that time is unlikely to mend.
// Any other reason is reported when the timeout is over.
var lastingWaits = strings.Fields(`ErrImagePull ImagePullBackOff ErrImageNeverPull InvalidImageName ImageInspectError
	RegistryUnavailable SignatureValidationFailed CreateContainerConfigError CreateContainerError RunContainerError`)

// obstacle says why the pod does not run, if Kubernetes says so. A lasting one is not worth waiting for.
func (p *pod) obstacle() (why reason, lasting bool) {
	if disruption, ok := p.condition("DisruptionTarget", "True"); ok {
		return disruption, true
	}
	if p.Metadata.DeletionTimestamp != "" {
		return deleted, true
	}
	if p.Status.Phase == "Failed" && p.Status.Reason != "" { // the kubelet refused it, or evicted it
		return p.Status.reason, true
	}
	if p.lacksNetworks() {
		return reason{Message: "its extra networks were not attached; install Multus, or leave out --extra-network"}, true
	}
	for i, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		isInit, waiting, ended := i < len(p.Status.InitContainerStatuses), c.State.Waiting, c.State.Terminated
		switch {
		case ended != nil && (!isInit || ended.ExitCode != 0):
			return reason{ended.Reason, cmp.Or(ended.Message, "exit code "+strconv.Itoa(ended.ExitCode))}, true
		case waiting != nil && slices.Contains(lastingWaits, waiting.Reason):
			return *waiting, true
		case waiting != nil:
			why = cmp.Or(why, *waiting)
		}
	}
	unscheduled, _ := p.condition("PodScheduled", "False")
	return cmp.Or(why, unscheduled), false
}

var deleted = reason{Message: "it was deleted"}

func (p *pod) condition(kind, status string) (reason, bool) {
	for _, c := range p.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return c.reason, true
		}
	}
	return reason{}, false
}

// cpuLimit returns how many CPUs' time the first container may use, or 0 for no limit.
// A namespace's LimitRange may have added it.
func (p *pod) cpuLimit() float64 {
	limit := p.Spec.Resources.Limits.CPU
	if len(p.Spec.Containers) > 0 {
		limit = cmp.Or(p.Spec.Containers[0].Resources.Limits.CPU, limit) // it cannot be above the pod's
	}
	number, inThousandths := strings.CutSuffix(limit, "m")
	cpus, _ := strconv.ParseFloat(number, 64)
	if inThousandths {
		return cpus / 1000
	}
	return cpus
}

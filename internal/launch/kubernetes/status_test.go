package kubernetes

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/launch"
)

func parsePod(t *testing.T, text string) (p pod) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPodIsAwaitedOnlyWhileItMayStart(t *testing.T) {
	state := func(text string) string { return `"containerStatuses": [{"state": ` + text + `}]` }
	const refused = `"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]`
	const initializing = `{"waiting": {"reason": "PodInitializing"}}`
	for status, want := range map[string]string{
		`"phase": "Pending"`:                    "awaited",
		refused:                                 "refused",
		refused + `, "nominatedNodeName": "n1"`: "awaited",
		state(`{"running": {}}`):                "running",
		state(`{"waiting": {"reason": "ContainerCreating"}}`):                                   "awaited",
		state(`{"waiting": {"reason": "OfALaterVersion"}}`):                                     "awaited",
		state(`{"waiting": {"reason": "ErrImageNeverPull", "message": "a\n\u001b[2Jb."}}`):      "ErrImageNeverPull: a [2Jb (push",
		state(`{"terminated": {"reason": "Error", "exitCode": 127}}`):                           "Error: exit code 127",
		`"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "no devices"`:      "Error: no devices",
		state(initializing) + `, "initContainerStatuses": [{"state": {"terminated": {}}}]`:      "awaited",
		`"initContainerStatuses": [{"state": {"terminated": {"exitCode": 1}}}]`:                 "exit code 1",
		`"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "Preempted"}]`: "Preempted",
	} {
		var o outcome
		got := "awaited"
		switch settled := o.update(parsePod(t, `{"status": {`+status+`}}`)); {
		case o.err != nil:
			got = o.err.Error()
		case settled:
			got = "running"
		case o.isRefused():
			got = "refused"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}

func TestCPULimit(t *testing.T) {
	for spec, want := range map[string]float64{
		`"containers": [{"resources": {"requests": {"cpu": "2"}}}]`:      0,
		`"containers": [{"resources": {"limits": {"cpu": "1500m"}}}]`:    1.5,
		`"containers": [{}], "resources": {"limits": {"cpu": "4"}}`:      4,
		`"containers": [{}, {"resources": {"limits": {"cpu": "100m"}}}]`: 0,
	} {
		if p := parsePod(t, `{"spec": {`+spec+`}}`); p.cpuLimit() != want {
			t.Errorf("%s: got %v, want %v", spec, p.cpuLimit(), want)
		}
	}
}

func TestComplaintIsGivenOnce(t *testing.T) {
	got := complaint("E0101 06:52:33.387913 244 memcache.go:265] noise\nWarning: would violate\n" +
		"Error from server (Forbidden): pod 1\nError from server (Forbidden): pod 2\n")
	if got != "Error from server (Forbidden): pod 1" {
		t.Errorf("got %q", got)
	}
}

func TestGivenContext(t *testing.T) {
	for options, want := range map[string]string{"-n a": "", "-n a --context b": "b", "--kubeconfig=c --context=d": "d"} {
		if got := givenContext(launch.Spec{LauncherArgs: strings.Fields(options)}); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}

func TestAPodWithoutTheNetworksThatItAskedForIsRefused(t *testing.T) {
	for status, refused := range map[string]bool{``: true, `, "k8s.v1.cni.cncf.io/network-status": "[{}]"`: false} {
		var o outcome
		o.update(parsePod(t, `{"metadata": {"annotations": {"k8s.v1.cni.cncf.io/networks": "rail1"`+status+`}},
			"status": {"containerStatuses": [{"state": {"running": {}}}]}}`))
		if refused != (o.err != nil) {
			t.Errorf("with %q: got %v", status, o.err)
		}
	}
}

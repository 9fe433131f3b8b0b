package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/lab"
)

// These are subtests of TestKubernetes.

// kubeKill kills one coordinator in mid-run, and another whose pod is still pending.
func kubeKill(t *testing.T) (wantGone func(*testing.T)) {
	namespace, dir := kubeNamespace(t, "killed"), t.TempDir()
	pending := kubeStart(t, t.TempDir(), "doctor"+kubeFlags+namespace+"--hosts n1"+kubeTemplate(t, neverPlaced))
	running := kubeStart(t, dir, kubeEndless+namespace)
	awaitPoint(t, dir, "out")
	await(t, "two Jobs and three pods", func() bool { return len(strings.Fields(kubeObjects(t, "killed"))) == 5 })
	// The job's secret would be a value in the environment, or an argument of kubectl or of the pod.
	if given := kubectl(t, "get pods -n killed -o jsonpath='{..env}{..envFrom}{..secret}'"); given != "" {
		t.Errorf("the pods were given %s", given)
	}
	for _, line := range lab.Running(t, "kubectl") {
		if strings.Contains(line, " exec ") && !strings.HasSuffix(line, " -- sh") {
			t.Errorf("kubectl passes on more than sh: %s", line)
		}
	}
	if running := strings.Join(lab.Running(t, "mpibench"), "\n"); strings.Count(running, " /usr/bin/mpibench agent") != 2 {
		t.Errorf("the agents are not the image's own mpibench:\n%s", running)
	}
	for _, p := range []*process{pending, running} {
		_ = p.Process.Kill()
		p.wait()
	}
	await(t, "the ranks to end", func() bool { return len(lab.Running(t, "mpibench")) == 0 })
	return func(t *testing.T) {
		await(t, "the pods to remove themselves", func() bool { return kubeObjects(t, "killed") == "" })
	}
}

// kubeKeepWaiting starts a coordinator that waits for a pod, and so sends no load.
func kubeKeepWaiting(t *testing.T) (wantKept func(*testing.T)) {
	waiting := kubeStart(t, t.TempDir(),
		"doctor"+kubeFlags+kubeNamespace(t, "living")+"--hosts n1 --timeout 1h"+kubeTemplate(t, neverPlaced))
	wellPastALease := time.After(40 * time.Second)
	return func(t *testing.T) {
		<-wellPastALease
		if kept := kubeObjects(t, "living"); len(strings.Fields(kept)) != 2 {
			t.Errorf("of a Job and a pod, there are %q", kept)
		}
		_ = waiting.Process.Signal(syscall.SIGINT)
		waiting.wait().want(t, 130)
		kubeWantNothingLeft(t, "living")
	}
}

// kubeGetStuck starts a pod of which only an event says why it does not run.
func kubeGetStuck(t *testing.T) (wantExplained func(*testing.T)) {
	template := kubeTemplate(t, "spec: {volumes: [{name: v, configMap: {name: absent}}], "+
		"containers: [{volumeMounts: [{name: v, mountPath: /v}]}]}")
	stuck := kubeStart(t, t.TempDir(), "doctor"+kubeFlags+kubeNamespace(t, "stuck")+"--hosts n2 --timeout 40s"+template)
	return func(t *testing.T) {
		stuck.wait().want(t, 2, "n2: its pod did not start in 40s: FailedMount", `configmap "absent" not found`)
		kubeWantNothingLeft(t, "stuck")
	}
}

func kubeEndsOnInterrupt(t *testing.T) {
	dir := t.TempDir()
	p := kubeStart(t, dir, kubeEndless)
	awaitPoint(t, dir, "out")
	_ = p.Process.Signal(syscall.SIGINT)
	p.wait().want(t, 130)
	kubeWantNothingLeft(t, "default")
}

func kubeBlamesNoNodeForADeletedPod(t *testing.T) {
	dir := t.TempDir()
	p := kubeStart(t, dir, "check"+kubeFlags+"--hosts n[1-3] --soak 10m --format json")
	checkAwaitAnyPair(t, dir)
	kubectl(t, "delete pods --field-selector spec.nodeName=n2")
	if v := checkJSON(t, p.wait().want(t, 2, "n2: ", "its pod has ended: it was deleted")); len(v.Failing) > 0 {
		t.Errorf("%v failed: %+v", v.Failing, v.Findings)
	}
	kubeWantNothingLeft(t, "default")
}

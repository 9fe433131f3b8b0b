package e2e

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

const (
	kubeMbit = 100
	// kubeFlags has a timeout that allows for a busy machine. A later flag wins.
	kubeFlags = " --launcher kubernetes --image " + lab.ImageName + " --timeout 1m --out out "
	// kubeEndless goes on until it is stopped, and saves its first point soon.
	kubeEndless = "run" + kubeFlags + "--hosts n1,n2 --probe bandwidth --sizes 1KiB:1MiB --repeats 200 --budget 10m " +
		"--iterations 2 --wait block "
)

// kubectl runs a command line in the cluster, and returns its output.
func kubectl(t *testing.T, line string) string {
	t.Helper()
	return lab.On(t, lab.Login, "kubectl "+line)
}

// kubeStart starts mpibench in dir, with the words of a line as its arguments.
func kubeStart(t *testing.T, dir, line string) *process {
	t.Helper()
	return start(t, dir, lab.Binary(t), strings.Fields(line)...)
}

// kubeNamespace makes a namespace, and returns the flag that chooses it.
func kubeNamespace(t *testing.T, name string) string {
	t.Helper()
	kubectl(t, "create namespace "+name)
	await(t, "the namespace's account", func() bool { return kubectl(t, "get serviceaccounts -o name -n "+name) != "" })
	return " --launcher-args --namespace=" + name + " "
}

// kubeTemplate saves a pod template, and returns the flag that gives it.
func kubeTemplate(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pod.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return " --pod-template " + path + " "
}

// neverPlaced is a template whose pods stay pending.
const neverPlaced = "spec: {schedulerName: absent}"

func kubeObjects(t *testing.T, namespace string) string {
	t.Helper()
	return kubectl(t, "get jobs,pods -o name -l app.kubernetes.io/name=mpibench -n "+namespace)
}

func kubeWantNothingLeft(t *testing.T, namespace string) {
	t.Helper()
	if left := kubeObjects(t, namespace); left != "" {
		t.Errorf("left behind in %s: %s", namespace, left)
	}
}

func warningCodes(r *results.Result) (codes []string) {
	for _, w := range r.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}

func TestKubernetes(t *testing.T) {
	if !lab.InCluster(t, lab.Cluster{Hosts: 3, Rate: "100mbit", Kubernetes: true}) {
		return
	}
	kubectl(t, "label namespace default pod-security.kubernetes.io/enforce=restricted")
	// These wait for a lease or a timeout to run out, which the other subtests give them time for.
	wantKilledGone, wantLivingKept, wantStuckExplained := kubeKill(t), kubeKeepWaiting(t), kubeGetStuck(t)
	t.Run("run reads a shaped link", kubeRunsOnThePodNetwork)
	t.Run("options reach the pods", kubeTakesOptions)
	t.Run("check names a slow node", kubeChecks)
	t.Run("a pod that cannot start", kubeExplainsPodsThatCannotStart)
	t.Run("Ctrl-C", kubeEndsOnInterrupt)
	t.Run("a deleted pod", kubeBlamesNoNodeForADeletedPod)
	t.Run("the CronJob", kubeRunsTheCronJob)
	t.Run("a pod that is stuck", wantStuckExplained)
	t.Run("a killed coordinator", wantKilledGone)
	t.Run("a living coordinator", wantLivingKept)
	await(t, "the pods' processes to end", func() bool {
		return len(lab.Running(t, "mpibench", "kubectl", "containerd-shim")) == 0
	})
}

func kubeRunsOnThePodNetwork(t *testing.T) {
	r := clusterRun(t, "mpibench run"+kubeFlags+"--hosts n3,n1 --probe bandwidth --sizes 1MiB --window 4 "+
		"--repeats 3 --budget 4s --wait block", "on the pod network")
	kubeWantNothingLeft(t, "default")
	clusterWantPlacement(t, r, clusterHost, "n3 n1")
	clusterWantPlacement(t, r, func(p results.Placement) string { return p.Address[:9] }, "198.19.3. 198.19.1.")
	const carried = kubeMbit * 1448.0 / 1514
	figure, _ := r.Points[0].Figure()
	read := 8 * figure.Value
	t.Logf("read %.2f of %.2f Mbit/s", read, carried)
	if math.Abs(read/carried-1) > 0.03 {
		t.Errorf("that is not within 3%%")
	}
	if want := (results.Pods{Image: lab.ImageName}); r.Pods == nil || *r.Pods != want {
		t.Errorf("the pods were saved as %+v", r.Pods)
	}
}

// The coordinator is another build than the image's, so that it must copy itself.
func kubeTakesOptions(t *testing.T) {
	namespace, dir := kubeNamespace(t, "open"), t.TempDir()
	kubectl(t, "taint node n2 pool=gpu:NoSchedule")
	defer kubectl(t, "taint node n2 pool-")
	clusterShell(t, dir, "{ cat "+lab.Binary(t)+"; echo; } >other && chmod +x other && "+
		"./other run"+kubeFlags+namespace+"--selector 'kubernetes.io/hostname in (n2)' --interface eth0 "+
		"--host-network --toleration pool --resource memory=1Gi"+
		kubeTemplate(t, "spec: {containers: [{resources: {limits: {cpu: 1}}}]}")+
		"--path ofi --provider tcp --probe latency --sizes 8 --iterations 5 --repeats 1").
		want(t, 0, "a CPU limit of 1, which throttles 2 spinning ranks")
	r := saved(t, dir, "out")
	clusterWantPlacement(t, r, clusterAddress, lab.Address("n2")+" "+lab.Address("n2"))
	if !slices.Contains(warningCodes(r), "host-network") || r.Points[0].Path != results.PathOFI {
		t.Errorf("measured %s, with the warnings %v", r.Points[0].Path, warningCodes(r))
	}
	kubeWantNothingLeft(t, "open")
}

// One node is cordoned, as new ones are, and one does not exist, which must neither stop the check nor fail it.
func kubeChecks(t *testing.T) {
	lab.SlowSender(t, "n2", "25mbit")
	defer lab.SlowSender(t, "n2", "100mbit")
	kubectl(t, "cordon n3")
	defer kubectl(t, "uncordon n3")
	dir := t.TempDir()
	v := checkJSON(t, kubeStart(t, dir, "check"+kubeFlags+"--hosts n[1-3],n9 --format json").wait().
		want(t, 1, "n9 could not be examined: the cluster has no node of this name"))
	isSlowSender := func(f results.Finding) bool { return f.Code == health.SlowSender }
	if v.Drain != "kubectl cordon n2" || !slices.ContainsFunc(v.Findings, isSlowSender) ||
		!slices.Equal(v.Passed, []string{"n1", "n3"}) || !slices.Equal(v.Undecided, []string{"n9"}) {
		t.Errorf("got %q, passed %v, undecided %v, and %+v", v.Drain, v.Passed, v.Undecided, v.Findings)
	}
	t.Log(mpibench(t, dir, "report", "out").want(t, 0, "kubectl cordon n2", "n9 was not tested").stdout)
	kubeWantNothingLeft(t, "default")
}

func kubeExplainsPodsThatCannotStart(t *testing.T) {
	misspelt := kubeTemplate(t, "spec: {hostNetwrok: true}")
	cases := map[string][]string{
		"run --image localhost/absent:1":             {"n1: its pod could not start", "Image", "localhost/absent:1"},
		"check --hosts n2 --image localhost/busybox": {"its pod could not start", "the image needs sh"},
		"spec --resource rdma/hca=1":                 {"n1: its pod could not be scheduled", "Insufficient rdma/hca"},
		"doctor --host-network":                      {"violates PodSecurity", "hostNetwork=true"},
		"doctor" + misspelt:                          {"unknown field", "hostNetwrok"},
		"run --launcher-args --context=absent":       {"kubectl create", "absent"},
	}
	started := map[string]*process{}
	for line := range cases {
		command, flags, _ := strings.Cut(line, " ")
		started[line] = kubeStart(t, t.TempDir(), command+kubeFlags+"--hosts n1 "+flags)
	}
	for line, p := range started {
		t.Log(p.wait().want(t, 2, cases[line]...).stderr)
	}
	kubeWantNothingLeft(t, "default")
}

func kubeRunsTheCronJob(t *testing.T) {
	kubectl(t, "apply -f "+lab.Source("packaging/nightly-check.yaml"))
	kubectl(t, "-n mpibench create job tonight --from cronjob/nightly-check")
	await(t, "the check to end", func() bool {
		time.Sleep(time.Second) // kubectl would take the CPU from the check
		return kubectl(t, "-n mpibench get job tonight -o jsonpath='{.status.succeeded}{.status.failed}'") != ""
	})
	log := kubectl(t, "-n mpibench logs job/tonight")
	t.Log(log)
	if !strings.Contains(log, "HEALTHY") || !strings.Contains(log, "3 of 3 hosts") || strings.Contains(log, "kubectl") {
		t.Errorf("the log is not that of a healthy check of 3 nodes")
	}
	kubeWantNothingLeft(t, "mpibench")
	for request, want := range map[string]string{
		"patch jobs -n mpibench": "yes", "list events -n mpibench": "yes",
		"get secrets -n mpibench": "no", "create pods -n default": "no", "patch nodes -A": "no",
	} {
		if got := kubectl(t, "auth can-i --as system:serviceaccount:mpibench:mpibench "+request+" || true"); got != want {
			t.Errorf("may the account %s? %s", request, got)
		}
	}
}

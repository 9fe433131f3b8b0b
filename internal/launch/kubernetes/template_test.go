package kubernetes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/launch"
)

// prepare resolves a spec for two nodes, with a template if one is given.
func prepare(t *testing.T, options launch.PodOptions, template string) (launch.Spec, error) {
	t.Helper()
	if template != "" {
		options.TemplateFile = filepath.Join(t.TempDir(), "pod.yaml")
		if err := os.WriteFile(options.TemplateFile, []byte(template), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Launcher.Prepare(launch.Spec{Hosts: []string{"n1", "10", "n1"}, Pods: options})
}

// previewed returns the objects that a dry run prints: a Job, and a pod for each of the two nodes.
func previewed(t *testing.T, options launch.PodOptions, template string) (objects []object) {
	t.Helper()
	spec, err := prepare(t, options, template)
	var text strings.Builder
	if err == nil {
		err = Launcher.Preview(&text, spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, manifest := range strings.Split(text.String(), "---\n")[1:] {
		var o object
		if err := yaml.Unmarshal([]byte(manifest), &o); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	if len(objects) != 3 {
		t.Fatalf("got %d objects:\n%s", len(objects), &text)
	}
	return objects
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func wantParts(t *testing.T, o object, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(asJSON(o), part) {
			t.Errorf("there is no %s in\n%s", part, asJSON(o))
		}
	}
}

func TestFlagsShapeThePods(t *testing.T) {
	objects := previewed(t, launch.PodOptions{
		Image: "registry.test/mpibench:1", HostNetwork: true, Resources: []string{"cpu=2", " rdma/hca = 1"},
		ExtraNetworks: []string{"rail1", "net/rail2"}, Tolerations: []string{"gpu", "pool=y:noexecute", "ALL"},
	}, "")
	wantParts(t, objects[0], `"kind":"Job"`, `"parallelism":0`, `"activeDeadlineSeconds":30`)
	wantParts(t, objects[2], `"values":["10"]`, `"image":"registry.test/mpibench:1"`, `"hostNetwork":true`,
		`"resources":{"limits":{"rdma/hca":"1"},"requests":{"cpu":"2","rdma/hca":"1"}}`,
		`"k8s.v1.cni.cncf.io/networks":"rail1,net/rail2"`, `"key":"node.kubernetes.io/unschedulable"`,
		`{"key":"gpu","operator":"Exists"},{"effect":"NoExecute","key":"pool","operator":"Equal","value":"y"},`+
			`{"operator":"Exists"}]`,
		`"kind":"Job","name":"`+dig[string](objects[0], "metadata", "name"))
}

const siteTemplate = `# Our GPU pool
apiVersion: v1
kind: Pod
metadata:
  name: example
  labels: {team: hpc}
spec:
  restartPolicy: Always
  securityContext:
    runAsUser: null
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: a, operator: Exists}]
          - matchExpressions: [{key: b, operator: Exists}]
  containers:
    - name: app
      image: site/app
      command: [python]
      securityContext:
      volumeMounts: [{name: big, mountPath: /dev/shm}]
    - {name: helper, image: site/helper}
  volumes: [{name: big, emptyDir: {}}]
`

func TestTemplateLiesBetweenTheUsualPodAndTheFlags(t *testing.T) {
	asOnWindows := "\ufeff---\r\n" + strings.ReplaceAll(siteTemplate, "\n", "\r\n")
	for _, template := range []string{siteTemplate, asOnWindows} {
		pod := previewed(t, launch.PodOptions{}, template)[1]
		onN1 := `"matchFields":[{"key":"metadata.name","operator":"In","values":["n1"]}]`
		wantParts(t, pod, `"team":"hpc"`, `"name":"mpibench-`, `"restartPolicy":"Never"`, `"command":["sh","-c"]`,
			`"image":"site/app","imagePullPolicy":"IfNotPresent","name":"app"`, `{"image":"site/helper","name":"helper"}`,
			`"runAsNonRoot":true,"seccompProfile"`, `"drop":["ALL"]`,
			`[{"mountPath":"/tmp","name":"mpibench-tmp"},{"mountPath":"/dev/shm","name":"big"}]`,
			`"key":"a","operator":"Exists"}],`+onN1, `"key":"b","operator":"Exists"}],`+onN1)
	}
	wantParts(t, previewed(t, launch.PodOptions{Image: "mine"}, siteTemplate)[1], `"image":"mine"`)
}

func TestBadOptionsAreRefused(t *testing.T) {
	growing := "spec:\n  a0: &a0 [x, x]\n"
	for i := range 60 {
		growing += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct {
		options        launch.PodOptions
		template, want string
	}{
		{want: "needs --image"},
		{launch.PodOptions{Resources: []string{"rdma/hca"}}, "", `--resource: "rdma/hca" is not NAME=AMOUNT`},
		{launch.PodOptions{Tolerations: []string{"a b"}}, "", `--toleration: "a b" is not KEY`},
		{launch.PodOptions{Tolerations: []string{"a:Never"}}, "", "use one of NoSchedule"},
		{launch.PodOptions{TemplateFile: "absent.yaml"}, "", "--pod-template: open absent.yaml"},
		{template: "# nothing\n", want: "neither metadata nor spec"},
		{template: "spec:\n  a: [\n", want: "pod.yaml, line 2: not valid YAML"},
		{template: "apiVersion: apps/v1\nkind: Deployment\n", want: `line 2: the kind is "Deployment"`},
		{template: "tolerations: []\n", want: `line 1: "tolerations" is no part of a Pod`},
		{template: "spec: {}\n---\nspec: {a: b}\n---\nspec: {a: b}\n", want: "a second document"},
		{template: "spec: {nodeName: n1}", want: "remove it, and give --hosts"},
		{template: "spec: {containers: {image: x}}", want: "spec.containers is a mapping, and must be a list"},
		{template: "spec: {containers: [x]}", want: "spec.containers[0] is a plain value, and must be a mapping"},
		{template: growing, want: "more than 10000 values"},
		{template: strings.Repeat("# a remark\n", 7000), want: "larger than 64 KiB"},
	} {
		if _, err := prepare(t, c.options, c.template); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	logins := map[string]hostlist.Login{"n1": {User: "admin"}}
	if _, err := Launcher.Prepare(launch.Spec{Hosts: []string{"n1"}, Logins: logins}); err == nil ||
		!strings.Contains(err.Error(), "user or port") {
		t.Errorf("a login gave %v", err)
	}
}

func randomValue(random *rand.Rand, depth int) any {
	keys := strings.Fields(`containers volumeMounts affinity nodeAffinity image command labels tolerations
		requiredDuringSchedulingIgnoredDuringExecution nodeSelectorTerms matchFields restartPolicy`)
	switch kind := random.IntN(8); {
	case depth == 0 || kind == 0:
		return []any{nil, "x", 1, []any{}}[random.IntN(4)]
	case kind < 3:
		return []any{randomValue(random, depth-1)}
	}
	o := object{}
	for range 3 {
		o[keys[random.IntN(len(keys))]] = randomValue(random, depth-1)
	}
	return o
}

// Whatever a template holds, it is refused, or each pod idles on its own node and belongs to the Job.
func TestNoTemplateUndoesWhatAPodNeeds(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 300 {
		template := asJSON(object{"metadata": randomValue(random, 2), "spec": randomValue(random, 4)})
		options := launch.PodOptions{Image: "mine", TemplateFile: "pod.json", Template: []byte(template)}
		w, err := newWorkload(launch.Spec{Hosts: []string{"n1", "n2"}, Pods: options})
		if err != nil {
			continue
		}
		taken++
		for i, pod := range w.pods("the-uid") {
			wantParts(t, pod, `"values":["`+w.nodes[i]+`"]`, `"uid":"the-uid"`, `"`+instanceLabel+`":"`+w.name)
			wantParts(t, firstContainer(pod), `"image":"mine"`, `"command":["sh","-c"]`)
			if dig[string](pod, "spec", "restartPolicy") != "Never" || strings.Contains(asJSON(pod), `["`+w.nodes[1-i]) {
				t.Errorf("%s gave %s", template, asJSON(pod))
			}
		}
	}
	if taken < 30 {
		t.Errorf("only %d templates were taken", taken)
	}
}

package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/launch"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// kubectl is the user's program, with the options that choose a cluster and a namespace.
type kubectl struct {
	program string
	options []string
	// timeout bounds each call. kubectl's own --request-timeout would make it ignore a pod's service account.
	timeout time.Duration
}

func newKubectl(s launch.Spec) *kubectl {
	return &kubectl{s.Program, slices.Clone(s.LauncherArgs), cmp.Or(s.Timeout, launch.DefaultTimeout)}
}

// within returns the same kubectl with another timeout.
func (k kubectl) within(timeout time.Duration) *kubectl {
	k.timeout = timeout
	return &k
}

func (k *kubectl) argv(args ...string) []string {
	return slices.Concat([]string{k.program}, k.options, args)
}

// keepContext makes later calls go to the current context, even if the user meanwhile switches to another.
// The user's own --context comes later, and so wins. Inside a pod there is no context.
func (k *kubectl) keepContext(ctx context.Context) {
	if name, err := k.run(ctx, nil, "config", "current-context"); err == nil {
		k.options = slices.Insert(k.options, 0, "--context="+strings.TrimSpace(string(name)))
	}
}

// givenContext returns the context that the user named among kubectl's options, if any.
func givenContext(s launch.Spec) string {
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	name := flags.String("context", "", "")
	_ = flags.Parse(s.LauncherArgs) // kubectl itself judges them
	return *name
}

// run calls kubectl with objects on its stdin, and returns its stdout. An error has kubectl's own words.
func (k *kubectl) run(ctx context.Context, objects []object, args ...string) ([]byte, error) {
	var stdin, stderr bytes.Buffer
	for _, o := range objects {
		if err := json.NewEncoder(&stdin).Encode(o); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, k.timeout,
		fmt.Errorf("no answer in %v; check that it reaches the cluster, or raise --timeout", k.timeout))
	defer cancel()
	argv := k.argv(args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = &stdin, &stderr, time.Second
	cmd.SysProcAttr = sys.ChildAttributes(false)
	runtime.LockOSThread() // the parent-death signal is sent when this thread ends
	defer runtime.UnlockOSThread()
	output, err := cmd.Output()
	if err != nil {
		why := cmp.Or(complaint(stderr.String()), err.Error())
		if ctx.Err() != nil {
			why = context.Cause(ctx).Error()
		}
		return nil, fmt.Errorf("kubectl %s: %s", args[0], why)
	}
	return output, nil
}

// ask is run for a command that prints one object. It leaves the answer as it is if kubectl prints none.
func ask[T any](ctx context.Context, k *kubectl, objects []object, args ...string) (answer T, err error) {
	output, err := k.run(ctx, objects, append(args, "--output=json")...)
	if err != nil || len(output) == 0 {
		return answer, err
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return answer, fmt.Errorf("kubectl %s printed no JSON: %w", args[0], err)
	}
	return answer, nil
}

// aside matches the log lines and the warnings that kubectl prints before an error.
var aside = regexp.MustCompile(`^([IWE]\d{4} |Warning: )`)

// complaint returns the first error on kubectl's stderr. One that refuses a pod is repeated for every other pod.
func complaint(stderr string) string {
	const mostLines = 4
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(child.Printable(line))
		if len(lines) == mostLines || len(lines) > 0 && strings.HasPrefix(line, "Error from server") {
			break
		}
		if line != "" && !aside.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

// nodes returns the names of the cluster's nodes, or of those that the options choose.
func (k *kubectl) nodes(ctx context.Context, options ...string) ([]string, error) {
	output, err := k.run(ctx, nil, append([]string{"get", "nodes", "--output=name"}, options...)...)
	var names []string
	for name := range strings.FieldsSeq(string(output)) {
		names = append(names, strings.TrimPrefix(name, "node/"))
	}
	return names, err
}

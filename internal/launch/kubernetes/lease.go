package kubernetes

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// The pods are held on a lease. Their Job has a deadline, which the coordinator keeps moving. If the coordinator is
// killed, the deadline passes, the Job is removed as finished, and Kubernetes collects the pods that it owned.
// That needs nothing of a pod, so it also removes one that never started. Kubernetes notices a deadline that was
// moved since 1.25 (kubernetes/kubernetes#110294).
const (
	leaseTerm     = 30 * time.Second
	renewInterval = leaseTerm / 4
)

// timePerPod is what a call is allowed for each pod, beyond the timeout. kubectl may send only 5 requests a second.
const timePerPod = 200 * time.Millisecond

// create makes the Job and the pods, and holds k to their namespace. Release removes them, and must be called
// even after an error.
func (w *workload) create(ctx context.Context, k *kubectl, stderr io.Writer) (release func(), err error) {
	began := time.Now()
	// Ctrl-C waits for this one call, so that we know whether there is a Job to remove.
	job, err := ask[struct{ Metadata metadata }](context.WithoutCancel(ctx), k, []object{w.job()},
		"create", "--filename=-", fmt.Sprint("--validate=", w.hasOwnFields))
	if err != nil {
		return func() {}, err
	}
	k.options = append(k.options, "--namespace="+job.Metadata.Namespace)
	forAll := k.within(k.timeout + time.Duration(len(w.nodes))*timePerPod)
	held, letGo := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() { w.renew(held, k.within(renewInterval), began, stderr) })
	release = func() {
		letGo()
		renewing.Wait()
		if err := w.remove(context.WithoutCancel(ctx), forAll); err != nil {
			fmt.Fprintf(stderr, "The pods of %s are left to remove themselves within %v: %v\n", w.name, leaseTerm, err)
		}
	}
	_, err = forAll.run(ctx, w.pods(job.Metadata.UID), "create", "--filename=-", "--validate=false")
	return release, err
}

// renew keeps the Job's deadline a term ahead, until ctx ends. The deadline counts from the Job's start,
// so the clocks of this host and the cluster need not agree.
func (w *workload) renew(ctx context.Context, k *kubectl, began time.Time, stderr io.Writer) {
	for ticks := time.Tick(renewInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		patch := fmt.Sprintf(`{"spec":{"activeDeadlineSeconds":%.0f}}`, (time.Since(began) + leaseTerm).Seconds())
		_, err := k.run(ctx, nil, "patch", "job/"+w.name, "--type=merge", "--patch="+patch)
		if err != nil && ctx.Err() == nil {
			fmt.Fprintf(stderr, "The pods will be removed unless their Job's deadline can be moved: %v\n", err)
		}
	}
}

// remove deletes the pods too, so that they are gone when it returns. The Job goes first, and so takes with it
// any pod whose creation is still under way.
func (w *workload) remove(ctx context.Context, k *kubectl) error {
	args := []string{"delete", "--ignore-not-found", "--wait=false", "job/" + w.name}
	for _, node := range w.nodes {
		args = append(args, "pod/"+w.podNames[node])
	}
	_, err := k.run(ctx, nil, args...)
	return err
}

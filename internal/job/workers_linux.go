package job

import (
	"context"
	"errors"

	"github.com/mpibench/mpibench/internal/rank/worker"
)

// workerID tells a worker from all others of a cluster.
type workerID int64

type workerRequest struct {
	ID workerID
	worker.Request
}

// askWorker passes a request on. Open starts the worker, and Close or a cancelled call ends it.
var askWorker = NewTask("ask a worker", func(ctx context.Context, r workerRequest) (worker.Reply, error) {
	a, _ := ctx.Value(agentKey{}).(*agent)
	process, err := a.findWorker(r)
	if err != nil {
		return worker.Reply{}, err
	}
	defer context.AfterFunc(ctx, func() { a.killWorker(r.ID) })()
	reply := process.Ask(r.Request)
	noteMPI(r.Request, reply)
	if r.Close {
		a.killWorker(r.ID)
	}
	return reply, nil
})

var killWorker = NewTask("kill a worker", func(ctx context.Context, id workerID) (struct{}, error) {
	a, _ := ctx.Value(agentKey{}).(*agent)
	a.killWorker(id)
	return struct{}{}, nil
})

var errWorkerEnded = errors.New("the rank has been ended")

func (a *agent) findWorker(r workerRequest) (process *worker.Process, err error) {
	if r.Open != nil {
		if process, err = worker.Start(r.Open); err != nil {
			return nil, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if process != nil && a.workers == nil {
		process.Kill()
	} else if process != nil {
		a.workers[r.ID] = process
	}
	if a.workers[r.ID] == nil {
		return nil, errWorkerEnded
	}
	return a.workers[r.ID], nil
}

func (a *agent) killWorker(id workerID) {
	a.mu.Lock()
	process := a.workers[id]
	delete(a.workers, id)
	a.mu.Unlock()
	if process != nil {
		process.Kill()
	}
}

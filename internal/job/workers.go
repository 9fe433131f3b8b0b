package job

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/transport/paths"
)

// lastWorker is the latest ID that this coordinator has given out.
var lastWorker atomic.Int64

type workerRequest struct {
	ID cluster.ChildID
	worker.Request
}

// askWorker passes a request on. Open starts the worker, and Close or a cancelled call ends it.
var askWorker = cluster.NewTask("ask a worker", func(ctx context.Context, r workerRequest) (worker.Reply, error) {
	children := cluster.ChildrenOf(ctx)
	if r.Open != nil {
		process, err := worker.Start(r.Open)
		if err != nil {
			return worker.Reply{}, err
		}
		children.Add(r.ID, &runningWorker{process, paths.Find(r.Open.Path).NeedsOwnAgents()})
	}
	w, running := children.Get(r.ID).(*runningWorker)
	if !running {
		return worker.Reply{}, errors.New("the rank has been ended")
	}
	defer context.AfterFunc(ctx, func() { children.Kill(r.ID) })()
	reply := w.Ask(r.Request)
	if w.usesPMI {
		cluster.PMIInUse.Store(!r.Close || reply.Fault != nil)
	}
	if r.Close {
		children.Kill(r.ID)
	}
	return reply, nil
})

type runningWorker struct {
	*worker.Process
	usesPMI bool
}

var killWorker = cluster.NewTask("kill a worker", func(ctx context.Context, id cluster.ChildID) (struct{}, error) {
	cluster.ChildrenOf(ctx).Kill(id)
	return struct{}{}, nil
})

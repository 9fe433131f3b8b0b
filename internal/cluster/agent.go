package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/launch"
)

// AgentCommand is the hidden command that calls Agent.
const AgentCommand = "agent"

// firstPatience is how long an agent waits for its first heartbeat, which comes once every host has started.
const firstPatience = 30 * time.Minute

// Agent serves the coordinator that started this process, until that has gone.
func Agent(ctx context.Context) error {
	conn, err := launch.Attach(ctx)
	if err == nil {
		serve(ctx, conn)
	}
	return err
}

type agent struct {
	sending sync.Mutex
	out     *json.Encoder

	mu    sync.Mutex // guards calls
	calls map[uint64]context.CancelFunc

	children Children
}

// serve returns when the stream ends or falls silent, with no child left.
func serve(ctx context.Context, conn io.ReadWriteCloser) {
	a := &agent{out: json.NewEncoder(conn), calls: map[uint64]context.CancelFunc{}}
	a.children.byID = map[ChildID]Child{}
	ctx, end := context.WithCancel(context.WithValue(ctx, childrenKey{}, &a.children))
	defer conn.Close()
	defer a.children.killAll()
	defer end()

	silence := time.AfterFunc(firstPatience, end)
	defer silence.Stop()
	go func() {
		defer end()
		patience, frames := time.Duration(0), json.NewDecoder(conn)
		for {
			var f frame
			if frames.Decode(&f) != nil {
				return
			}
			if patience == 0 && f.Patience > 0 {
				patience = f.Patience
				go a.beat(ctx, BeatInterval(patience/agentPatience))
			}
			if patience > 0 {
				silence.Reset(patience)
			}
			a.handle(ctx, f)
		}
	}()
	<-ctx.Done()
}

func (a *agent) send(f frame) {
	a.sending.Lock()
	defer a.sending.Unlock()
	_ = a.out.Encode(f) // the reader sees the stream end
}

func (a *agent) beat(ctx context.Context, interval time.Duration) {
	var vitals map[ChildID]Vitals
	for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
		vitals = a.children.vitals(vitals)
		a.send(frame{Vitals: vitals})
	}
}

func (a *agent) handle(ctx context.Context, f frame) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cancel := a.calls[f.ID]; f.Cancel && cancel != nil {
		cancel()
	}
	if f.Task == "" {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	a.calls[f.ID] = cancel
	go func() {
		defer cancel()
		answer, err := frame{ID: f.ID}, errors.New("it runs another build of mpibench; install the same one everywhere")
		if run := tasks[f.Task]; run != nil {
			answer.Body, err = run(ctx, f.Body)
		}
		if err != nil {
			answer.Error = err.Error()
		}
		a.mu.Lock()
		delete(a.calls, f.ID)
		a.mu.Unlock()
		a.send(answer)
	}()
}

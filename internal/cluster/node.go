package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/results"
)

// agentPatience is how many timeouts an agent waits in silence. The coordinator gives up first.
const agentPatience = 2

// BeatInterval returns the time between heartbeats. It is short enough to end a stall within the timeout,
// and long enough not to show in the figures.
func BeatInterval(timeout time.Duration) time.Duration {
	return min(max(timeout/25, 10*time.Millisecond), time.Second)
}

// HostError is a failure that one host is to blame for, or that happened there.
type HostError struct {
	Host string
	Err  error
}

func (e *HostError) Error() string { return e.Host + ": " + e.Err.Error() }
func (e *HostError) Unwrap() error { return e.Err }

// Node is the coordinator's end of one agent. Its methods are safe for any goroutine.
type Node struct {
	// Name is the host's, as the user knows it. Nodes on one host share it.
	Name      string
	Inventory results.Host
	// Endpoint is the host's place on the network that ChooseNetwork chose.
	Endpoint fabric.Endpoint
	Machine  Machine
	// KnownDetour is set once the host's traffic has been shown to take another interface than it should.
	KnownDetour atomic.Bool

	failedChecks map[string]string
	// laterChecks holds a func() error for each name that CheckOnce has been given.
	laterChecks sync.Map

	alive context.Context
	lose  context.CancelCauseFunc
	out   chan frame
	// silent counts the beats since the agent was last heard. A clock would blame the host
	// for time in which the coordinator itself was paused.
	silent atomic.Int64

	mu      sync.Mutex // guards the rest
	lastID  uint64
	waiting map[uint64]chan frame
	vitals  map[ChildID]Vitals
}

// newNode starts talking to an agent. With an error, the node is lost from the start.
func newNode(name string, conn io.ReadWriteCloser, err error, timeout time.Duration) *Node {
	n := &Node{
		Name: name, Inventory: results.Host{Name: name}, out: make(chan frame, 16), waiting: map[uint64]chan frame{},
	}
	n.alive, n.lose = context.WithCancelCause(context.Background())
	if err != nil {
		n.lose(err)
		return n
	}
	context.AfterFunc(n.alive, func() { conn.Close() })
	n.out <- frame{Patience: agentPatience * timeout}
	go n.read(conn)
	go n.write(conn)
	go n.watch(timeout)
	return n
}

// Err says why the node is lost, or is nil while it answers. It is a *HostError.
func (n *Node) Err() error {
	if cause := context.Cause(n.alive); cause != nil {
		return &HostError{n.Name, cause}
	}
	return nil
}

var errStreamEnded = errors.New("mpibench there was killed, or its connection was closed")

func (n *Node) read(conn io.Reader) {
	defer n.lose(errStreamEnded)
	for frames := json.NewDecoder(conn); ; {
		var f frame
		if err := frames.Decode(&f); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			n.lose(fmt.Errorf("%w: %w", errStreamEnded, err))
			return
		}
		n.silent.Store(0)
		n.mu.Lock()
		if f.ID == 0 {
			n.vitals = f.Vitals
		} else if answer := n.waiting[f.ID]; answer != nil {
			delete(n.waiting, f.ID)
			answer <- f
		}
		n.mu.Unlock()
	}
}

func (n *Node) write(conn io.Writer) {
	defer n.lose(errStreamEnded)
	for frames := json.NewEncoder(conn); ; {
		select {
		case f := <-n.out:
			if frames.Encode(f) != nil {
				return
			}
		case <-n.alive.Done():
			return
		}
	}
}

// watch marks a silent node as lost a little before a launch would give up on its ranks, so that the
// error names the host.
func (n *Node) watch(timeout time.Duration) {
	const beatsBetweenPings = 5
	interval := BeatInterval(timeout)
	ticks := time.Tick(interval)
	for beats := 1; n.alive.Err() == nil; beats++ {
		<-ticks
		if time.Duration(n.silent.Add(1))*interval > timeout*8/10 {
			n.lose(fmt.Errorf("the host stopped answering (--timeout is %v); it is frozen, down or cut off", timeout))
		}
		if beats%beatsBetweenPings == 0 {
			n.trySend(frame{})
		}
	}
}

func (n *Node) trySend(f frame) {
	select {
	case n.out <- f:
	default:
	}
}

func (n *Node) call(ctx context.Context, task string, body json.RawMessage) (json.RawMessage, error) {
	answer := make(chan frame, 1)
	n.mu.Lock()
	n.lastID++
	request := frame{ID: n.lastID, Task: task, Body: body}
	n.waiting[request.ID] = answer
	n.mu.Unlock()

	for out := n.out; ; {
		select {
		case out <- request:
			out = nil
		case f := <-answer:
			if f.Error != "" {
				return nil, &HostError{n.Name, errors.New(f.Error)}
			}
			return f.Body, nil
		case <-n.alive.Done():
			return nil, n.Err()
		case <-ctx.Done():
			n.trySend(frame{ID: request.ID, Cancel: true})
			return nil, context.Cause(ctx)
		}
	}
}

// Lacks returns the error that a check from AddCheck gave on this host, or nil.
func (n *Node) Lacks(check string) error {
	if text, failed := n.failedChecks[check]; failed {
		return errors.New(text)
	}
	return nil
}

// CheckOnce runs a check the first time that it is given its name, and returns that outcome ever after.
func (n *Node) CheckOnce(name string, check func() error) error {
	once, _ := n.laterChecks.LoadOrStore(name, sync.OnceValue(check))
	return once.(func() error)()
}

// Vitals returns a child's vital signs, as of the last heartbeat.
func (n *Node) Vitals(id ChildID) Vitals {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.vitals[id]
}

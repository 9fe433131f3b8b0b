package cluster

import (
	"context"
	"encoding/json"
	"time"
)

// frame is one line of JSON on the stream between coordinator and agent. One with no ID is a heartbeat.
type frame struct {
	ID uint64 `json:",omitempty"`
	// To the agent: a task to run with Body, or the cancellation of an earlier one.
	Task   string          `json:",omitempty"`
	Cancel bool            `json:",omitempty"`
	Body   json.RawMessage `json:",omitempty"`
	// To the coordinator: a task's Body or Error.
	Error string `json:",omitempty"`

	// The coordinator's heartbeat says how long a silence may last. The agent's has its children's vitals.
	Patience time.Duration      `json:",omitempty"`
	Vitals   map[ChildID]Vitals `json:",omitempty"`
}

// tasks is filled as packages start, and only read after that.
var tasks = map[string]func(context.Context, json.RawMessage) (json.RawMessage, error){}

// Task is a function that the coordinator can call in any node's agent. Both types must survive JSON.
type Task[Request, Response any] struct{ name string }

// NewTask declares a task, in a package-level variable. Calls run concurrently, and run's
// context ends when the caller's does, or the agent.
func NewTask[Request, Response any](
	name string, run func(context.Context, Request) (Response, error),
) Task[Request, Response] {
	if tasks[name] != nil {
		panic("two tasks are called " + name)
	}
	tasks[name] = func(ctx context.Context, body json.RawMessage) (json.RawMessage, error) {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return nil, err
		}
		response, err := run(ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(response)
	}
	return Task[Request, Response]{name}
}

// Call runs the task on a node. It returns early if ctx ends or the node is lost, but has no deadline of its own.
// An error from the node is a *HostError.
func (t Task[Request, Response]) Call(ctx context.Context, node *Node, request Request) (response Response, err error) {
	body, err := json.Marshal(request)
	if err == nil {
		body, err = node.call(ctx, t.name, body)
	}
	if err == nil {
		err = json.Unmarshal(body, &response)
	}
	return response, err
}

// checks is filled as packages start, and only read after that.
var checks = map[string]func() error{}

// AddCheck has every agent run a check as it starts, for Node.Lacks. Call it as the package starts.
func AddCheck(name string, check func() error) { checks[name] = check }

package cluster

import (
	"context"
	"sync"
)

// ChildID tells a child from all others of a command.
type ChildID int64

// Child is a process that a task has started, and that must not outlive its agent.
type Child interface {
	// Vitals is given what it returned last time.
	Vitals(last Vitals) Vitals
	Kill()
}

// Vitals is what an agent can see of a child without disturbing it.
type Vitals struct {
	// Progress rises while the child gets work done, and Polls while it waits.
	Progress, Polls uint64
	// Stopped is set while a signal or a debugger holds the process.
	Stopped bool `json:",omitempty"`
}

// Children are an agent's child processes. Its methods are safe for any goroutine.
type Children struct {
	mu   sync.Mutex
	byID map[ChildID]Child // nil once the agent is ending
}

type childrenKey struct{}

// ChildrenOf returns the children of the agent that runs a task, given the task's context.
func ChildrenOf(ctx context.Context) *Children { return ctx.Value(childrenKey{}).(*Children) }

// Add adds a child, or kills it if the agent is ending.
func (c *Children) Add(id ChildID, child Child) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil {
		child.Kill()
		return
	}
	c.byID[id] = child
}

// Get returns a child, or nil if it has been killed.
func (c *Children) Get(id ChildID) Child {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byID[id]
}

// Kill ends a child, unless that has been done.
func (c *Children) Kill(id ChildID) {
	c.mu.Lock()
	child := c.byID[id]
	delete(c.byID, id)
	c.mu.Unlock()
	if child != nil {
		child.Kill()
	}
}

func (c *Children) killAll() {
	c.mu.Lock()
	children := c.byID
	c.byID = nil
	c.mu.Unlock()
	var killing sync.WaitGroup
	for _, child := range children {
		killing.Go(child.Kill)
	}
	killing.Wait()
}

func (c *Children) vitals(last map[ChildID]Vitals) map[ChildID]Vitals {
	c.mu.Lock()
	defer c.mu.Unlock()
	vitals := map[ChildID]Vitals{}
	for id, child := range c.byID {
		vitals[id] = child.Vitals(last[id])
	}
	return vitals
}

package cluster

import "github.com/mpibench/mpibench/results"

// Pods describes the pods that the agents run in, or is nil if they run on the hosts themselves.
func (c *Cluster) Pods() *results.Pods {
	if c.Outer {
		return nil
	}
	return c.group.Pods
}

// Package sweep carries out a plan on a cluster: it places ranks, shares out the budget, and fills in a result.
package sweep

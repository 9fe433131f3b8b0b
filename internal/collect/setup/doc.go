// Package setup gathers the facts that package judge/setup judges, from inside an agent on each host,
// or from this process alone. It sends no load.
package setup

// Package setup gathers the facts that package doctor judges, from inside an agent on each host.
// It sends no load, and works only on Linux.
package setup

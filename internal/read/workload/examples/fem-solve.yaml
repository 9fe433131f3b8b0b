# An assumed finite-element solve by conjugate gradients, scaled out to 10,000 unknowns a rank.
# An iteration takes 0.3 ms, swaps borders with 14 neighbours, and sums two dot products.
format_version: 1
name: Finite-element solve
nodes: 16
ranks-per-node: 32
compute: 30m
steps: 6000000
traffic:
  - {call: send, size: 2KiB, count: 14, at-once: 14, off-node: 40%}
  - {call: allreduce, size: 8, count: 2}

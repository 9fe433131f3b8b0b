# Assumed data-parallel training of a model with 100 million parameters, from host memory.
# A step computes for a second, and then sums its gradients in 16 buckets, with no overlap.
format_version: 1
name: Gradient allreduce
nodes: 8
ranks-per-node: 1
compute: 2h
steps: 7200
traffic:
  - {call: allreduce, size: 25MB, count: 16}

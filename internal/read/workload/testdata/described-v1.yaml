# Format version 1. Never edited: every release must read it as it did.
format_version: 1
name: My solver
nodes: 8
ranks-per-node: 32
compute: 1h
waiting: 3m
steps: 100
traffic:
  - {call: send, size: 12KiB, count: 600, at-once: 6, off-node: 33%}
  - {call: MPI_Isend, size: 1MB, count: 0.5}
  - {call: barrier, count: 1}
  - {call: broadcast, size: 8, count: 2}
  - {call: reduce, size: 16, count: 3}
  - {call: allreduce, size: 24, count: 4, ranks: 64}
  - {call: allgather, size: 32, count: 5}
  - {call: reduce-scatter, size: 40, count: 6}
  - {call: alltoall, size: 48, count: 7}
  - {call: gather, size: 56, count: 8}
  - {call: scatter, size: 64, count: 9}
  - {call: scan, size: 72, count: 10}

# Format version 1, which need not say so. Never edited: every release must read it as it did.
nodes: 4
ranks-per-node: 2
run-time: 1h30m
mpi-time: 20 min

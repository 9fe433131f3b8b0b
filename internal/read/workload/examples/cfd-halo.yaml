# An assumed finite-volume flow solver: 16 million cells, a cube of 40 x 40 x 40 on each rank.
# A time step takes 100 solver iterations. Each swaps 6 faces of doubles and sums 3 numbers.
#
# Times are for the whole job. Counts are for one rank in one step.
format_version: 1
name: CFD halo exchange
nodes: 8
ranks-per-node: 32
compute: 1h        # outside MPI; or give run-time and mpi-time from a real run
steps: 30000
traffic:
  - call: send
    size: 12800
    count: 600
    at-once: 6
    off-node: 33%  # a node holds 4 x 4 x 2 cubes
  - call: allreduce
    size: 8
    count: 300

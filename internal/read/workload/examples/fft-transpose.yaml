# An assumed spectral code on a grid of 1024 x 1024 x 1024 complex doubles, cut into slabs.
# A step transforms forwards and back, and each transform transposes all 16 GiB.
format_version: 1
name: FFT transposes
nodes: 8
ranks-per-node: 32
compute: 1h
steps: 4000
traffic:
  - {call: alltoall, size: 256KiB, count: 2}
  - {call: allreduce, size: 8, count: 1}

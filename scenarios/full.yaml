# Every probe at every size
#
# The write and read probes run only on the rdma and mpi paths, and the atomic ones only on rdma.
format_version: 1
budget: 5m
repeats: 6 # the fewest that give a 95% interval
probes:
  latency: 0:4MiB
  bandwidth: 1:4MiB
  bibandwidth: 1:4MiB
  message-rate: 1:64KiB
  multi-latency: 0:1MiB
  incast: 1:1MiB
  halo: 4:1MiB
  write-latency: 1:4MiB
  write-bandwidth: 1:4MiB
  read-latency: 1:4MiB
  read-bandwidth: 1:4MiB
  fetch-add-latency:
  compare-swap-latency:
  barrier:
  broadcast: 4:1MiB
  reduce: 4:1MiB
  allreduce: 4:1MiB
  allgather: 4:1MiB
  reduce-scatter: 4:1MiB
  alltoall: 4:1MiB
  alltoallv: 4:1MiB
  gather: 4:1MiB
  scatter: 4:1MiB
  ibarrier:
  ibroadcast: 4:1MiB
  iallreduce: 4:1MiB
  ialltoall: 4:1MiB

# Many launches, for compare
#
# Launches differ far more than the samples within one do, so the time goes
# into repeats: as many as fit. Latency and bandwidth go round all the hosts.
format_version: 1
budget: 1m
repeats: 10-60
pairs: ring
probes:
  latency: 8, 64:1MiB:x4
  bandwidth: 8, 64:1MiB:x4
  message-rate: 8
  barrier:
  allreduce: 8, 1KiB, 64KiB, 1MiB
  alltoall: 8, 1KiB, 64KiB

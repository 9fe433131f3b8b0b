# Two curves, and a glance at the rest
#
# A key is the flag of the same name. FROM:TO doubles, FROM:TO:x4 takes larger
# steps, and FROM:TO:+1KiB takes even ones.
format_version: 1
budget: 15s
repeats: 3
# paths: [shm, tcp]
# ranks-per-host: 2
# host-counts: 2:16
probes:
  latency: 8:1MiB
  bandwidth:
    sizes: 8:1MiB
    rewritten: 1MiB # once more with fresh data, as an application sends
  bibandwidth: 256KiB
  message-rate: 8
  barrier:
  broadcast: 8, 256KiB
  reduce: 8, 256KiB
  allreduce: 8, 4KiB, 256KiB
  allgather: 8, 16KiB
  reduce-scatter: 1KiB, 256KiB
  alltoall: 8, 16KiB

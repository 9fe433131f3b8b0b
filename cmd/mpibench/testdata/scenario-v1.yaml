format_version: 1
name: every key
description: Sets all that a scenario of version 1 can, but ranks, which excludes host-counts.
paths: [shm, tcp]
ranks-per-host: 2
host-counts: 1
repeats: 4
budget: 1h30m
timeout: 45
iterations: 100
window: 16
cpus: 0-1
streams: 2
wait: block
devices: mlx5_0:1
exclude-devices: [mlx5_1, mlx5_2:1]
gid-index: 3
service-level: 1
traffic-class: 106
mpi-library: /opt/mpi/lib/libmpi.so
sizes: 8, 1KiB:4KiB
probes:
  latency:
  bandwidth: {sizes: "4:256:x4"}
  allreduce: [8, "8KiB:9KiB:+512"]
  barrier:

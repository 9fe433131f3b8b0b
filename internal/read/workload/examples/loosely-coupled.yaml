# An assumed Monte Carlo run or parameter sweep: ranks work alone, and share totals every 10 seconds.
format_version: 1
name: Loosely coupled work
nodes: 8
ranks-per-node: 32
compute: 1h
waiting: 3m        # for the slowest rank, on any network
steps: 360
traffic:
  - {call: broadcast, size: 64KiB, count: 1}
  - {call: reduce, size: 1MiB, count: 1}

# A purchase of 64 nodes. The applications and the prices are made up: replace them with your own.
format_version: 1
name: A pool for three solvers
nodes: 64              # of the first option; what they do in their lifetime is the work
lifetime-years: 5
utilisation: 80%
licence-cost: 0.10     # for a node-hour; add power, and all else that is alike on every option

applications:          # shares are of the node-hours on the first option
  - name: Flow
    profile: cfd-halo  # a folder from 'mpibench profile', a report, a workload file or an example
    share: 50%
  - name: Structures
    profile: fem-solve
    share: 30%
  - name: Sweeps
    profile: loosely-coupled
    share: 20%

options:
  - name: Ethernet
    network: 25Gbit/s 20us tcp  # a result of 'mpibench run', a reference, or a rate and a latency
    node-purchase: 9000         # or node-price, for an hour
    fixed-cost: 15000           # switches, cables, installation
  - name: RoCE
    network: roce-25
    node-purchase: 9200
    fixed-cost: 25000
  - name: InfiniBand
    network: infiniband-200
    node-purchase: 10500
    fixed-cost: 70000

format_version: 1
name: Version 1
nodes: 64
lifetime-years: 4
utilisation: 70%
licence-cost: 0.10
applications:
  - {name: Flow, profile: cfd-halo, share: 60%}
  - {name: Sweeps, profile: loosely-coupled, share: 40%}
options:
  - {name: Ethernet, network: 25Gbit/s 20us tcp, node-purchase: 9000, fixed-cost: 15000}
  - {name: InfiniBand, network: infiniband-200, node-purchase: 10500, fixed-cost: 70000}
  - {name: Cloud, network: aws-c5n-efa, node-price: 3.90, cpu-speed: 0.8}

# Two kinds of node, and a fault that the vendor has agreed to mend.
format-version: 1
tolerance: 5%
groups:
  - name: gpu
    hosts: gpu[01-04]
    ports:
      - name: mlx5_[0-1,4]:1
        rate: 400Gbit/s
        firmware: [28.39.1002, 28.40.1000]
        pcie: 32GT/s x16
        min-bandwidth: 380Gbit/s
        max-latency: 2.5us
      - name: eth0
        mtu: 9000
        tolerance: 0%
  - name: compute
    tolerance: 10%
    ports:
      - name: eth0
        rate: 25Gbit/s
        mtu: 1500
        firmware: 4.40, 0x8001c967
        min-bandwidth: 23Gbit/s
waivers:
  - code: pcie-degraded
    hosts: gpu03
    ports: mlx5_4:1
    reason: a new riser is on order
    until: 2027-01-31

# The probe that main.go registers, beside a built-in one.
budget: 3s
sizes: 8, 1KiB, 64KiB
probes: [ring, latency]

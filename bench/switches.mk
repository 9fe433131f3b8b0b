.PHONY: bench-switches

SWITCHES_ROUNDS ?= 3

# Times fabric --switches on a simulated fat tree of 648 hosts with three faults. Needs root, ibsim and OpenSM.
bench-switches: build
	internal/lab/ib-fabric -l 36 -s 18 -n 18 -d leaf20:25=1xEDR bench/switches/measure bin/mpibench $(SWITCHES_ROUNDS)

# How often compare is right, on fresh runs. Needs root, nftables and an idle machine.
# Runs are kept in GATE_RESULTS, so a step such as GATE_STEPS=shaped can run alone, and one that is cut short goes on.
GATE_RESULTS ?= mpibench-results/bench-gate
GATE_STEPS ?= shaped chain interleaved

.PHONY: bench-gate
bench-gate: build
	go build -o bin/bench-gate ./bench/gate
	bin/bench-gate -out $(GATE_RESULTS) $(GATE_FLAGS) $(GATE_STEPS) score

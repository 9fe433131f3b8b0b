# How often compare is right. The runs are kept: remove GATE_RESULTS to measure afresh.
GATE_RESULTS ?= mpibench-results/bench-gate

.PHONY: bench-gate
bench-gate: build
	for step in local planted link judge; do bench/gate/gate bin/mpibench $(GATE_RESULTS) $$step || exit; done

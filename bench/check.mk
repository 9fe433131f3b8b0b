# Plants faults at random in clusters of namespaces, and scores check's verdicts. Needs root.
# Trials that have a result in CHECK_OUT are kept, so a slice such as CHECK_TRIALS='1 12' can run alone.
# Trials 1 to 100 are on a flat network, and 101 to 140 on leaf-spine networks.
CHECK_TRIALS ?= 1 140
CHECK_AT_ONCE ?= 6
CHECK_OUT ?= bin/bench-check-results

.PHONY: bench-check
bench-check: build
	go build -o bin/bench-check ./bench/check
	bin/bench-check -out $(CHECK_OUT) -at-once $(CHECK_AT_ONCE) run $(CHECK_TRIALS)
	bin/bench-check -out $(CHECK_OUT) score

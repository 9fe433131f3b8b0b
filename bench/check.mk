# Plants faults at random in a cluster of 6 namespaces, and scores check's verdicts. Needs root.
# Trials that have a result in CHECK_OUT are kept, so a slice such as CHECK_TRIALS='1 12' can run alone.
CHECK_TRIALS ?= 1 100
CHECK_AT_ONCE ?= 6
CHECK_OUT ?= bin/bench-check-results

.PHONY: bench-check
bench-check: build
	go build -o bin/bench-check ./bench/check
	bin/bench-check -out $(CHECK_OUT) -at-once $(CHECK_AT_ONCE) run $(CHECK_TRIALS)
	bin/bench-check -out $(CHECK_OUT) score

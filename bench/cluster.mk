# Accuracy on shaped links, and how a run grows with its hosts, in clusters of namespaces. Needs root.
CLUSTER_MBIT ?= 200 1000
CLUSTER_HOSTS ?= 20 50 100 200

.PHONY: bench-cluster bench-cluster-links bench-cluster-scale bin/bench-cluster

bench-cluster: bench-cluster-links bench-cluster-scale

bench-cluster-links: build bin/bench-cluster
	for mbit in $(CLUSTER_MBIT); do internal/lab/cluster -n 2 -r $${mbit}mbit bin/bench-cluster link $$mbit || exit; done

bench-cluster-scale: build bin/bench-cluster
	internal/lab/cluster -n $(lastword $(CLUSTER_HOSTS)) bin/bench-cluster scale $(CLUSTER_HOSTS)

bin/bench-cluster:
	go build -o $@ ./bench/cluster

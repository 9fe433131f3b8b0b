# The RDMA transport beside perftest, in one boot of the emulated guest, on a model adapter,
# and its own cost on this host.
# ROWS=latency or ROWS=bandwidth runs a part of the comparison.
.PHONY: bench-rdma bench-rdma-perftest bench-rdma-model bench-rdma-overhead
.PHONY: bin/rdma-perftest bin/rdma-model bin/rdma-overhead

bench-rdma: bench-rdma-overhead bench-rdma-model bench-rdma-perftest

bench-rdma-perftest: build bin/rdma-perftest
	GUEST_SECONDS=3600 internal/lab/guest/run bin/rdma-perftest -rows '$(ROWS)' -rounds $(ROUNDS) $(BENCHFLAGS)

bench-rdma-model: bin/rdma-model
	unshare --map-root-user --net sh -c 'ip link set lo up && exec bin/rdma-model'

bench-rdma-overhead: bin/rdma-overhead bin/nullverbs/libibverbs.so.1
	LD_LIBRARY_PATH=bin/nullverbs bin/rdma-overhead -rounds $(ROUNDS)
	@echo; echo "With ordinary cgo calls, as from Go 1.27 on:"
	LD_LIBRARY_PATH=bin/nullverbs go run -tags plaincgo ./bench/rdma/overhead -rounds $(ROUNDS)

bin/rdma-perftest bin/rdma-model bin/rdma-overhead: bin/rdma-%:
	go build -o $@ ./bench/rdma/$*

bin/nullverbs/libibverbs.so.1: bench/rdma/overhead/nullverbs/nullverbs.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -shared -fPIC -o $@ $<

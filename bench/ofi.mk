# The ofi path beside fi_pingpong, and on a shaped link, in a cluster of namespaces. Needs root and libfabric-bin.
# bench-ofi2 measures the latencies with libfabric 2.
OFI_MBIT ?= 1000
OFI = bin/bench-ofi -rounds $(ROUNDS) $(BENCHFLAGS)
LIBFABRIC2 = $(CONDA_ENVS)/libfabric2

.PHONY: bench-ofi bench-ofi2 bin/bench-ofi conda-libfabric2

bench-ofi: build bin/bench-ofi
	internal/lab/cluster -n 2 -r $(OFI_MBIT)mbit sh -c '$(OFI) link $(OFI_MBIT) && $(OFI) latency'

bench-ofi2: build bin/bench-ofi conda-libfabric2
	internal/lab/cluster -n 2 env LD_LIBRARY_PATH=$(abspath $(LIBFABRIC2))/lib $(OFI) latency

bin/bench-ofi:
	go build -o $@ ./bench/ofi

# The tests of the ofi path need it too.
conda-libfabric2:
	test -e $(LIBFABRIC2)/lib/libfabric.so.1 || \
		$(CONDA) create -q -y -p $(LIBFABRIC2) --override-channels -c conda-forge libfabric=2

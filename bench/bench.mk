# mpibench beside its peers. ROWS picks groups of rows by a regular expression, such as shm or
# 'tcp|mpi-latency'; a wrong one lists them. BENCHFLAGS=-v prints every run.
ROUNDS ?= 7
PEERS = bin/peers -rows '$(ROWS)' -rounds $(ROUNDS) $(BENCHFLAGS)

.PHONY: bench bench-programs bin/peers

bench: bench-programs
	$(PEERS)

bench-programs: build bin/peers bin/peer-openmpi bin/peer-mpich

bin/peers:
	go build -o $@ ./bench/peers

bin/peer-openmpi bin/peer-mpich: bin/peer-%: bench/peers/mpi/peer.c
	@mkdir -p bin
	mpicc.$* -O2 -Wall -o $@ $<

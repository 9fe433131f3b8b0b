# mpibench beside its peers. ROWS picks groups of rows by a regular expression, such as shm or
# 'tcp|mpi-latency'; a wrong one lists them. BENCHFLAGS=-v prints every run.
ROUNDS ?= 7
PEERS = bin/peers -rows '$(ROWS)' -rounds $(ROUNDS) $(BENCHFLAGS)

.PHONY: bench bench-programs bin/peers

bench: bench-programs
	$(PEERS)

bench-programs: build bin/peers bin/peer-openmpi bin/peer-mpich
	! internal/lab/wine --installed || $(MAKE) bin/mpibench.exe

bin/peers:
	go build -o $@ ./bench/peers

bin/peer-openmpi bin/peer-mpich: bin/peer-%: bench/peers/mpi/peer.c
	@mkdir -p bin
	mpicc.$* -O2 -Wall -o $@ $<

# The MPI tests and ratios again, with Open MPI 5, MPICH 5 and Intel MPI from conda-forge.
# It needs micromamba, or CONDA=conda, and installs about 500 MB in CONDA_ENVS.
CONDA ?= micromamba
CONDA_ENVS ?= $(HOME)/.cache/mpibench/conda
CONDA_openmpi5 := openmpi=5
CONDA_mpich5 := mpich=5
CONDA_intel := impi_rt

.PHONY: bench-conda test-conda
.PRECIOUS: $(CONDA_ENVS)/%/bin/mpiexec

bench-conda: test-conda build bin/peers bin/peer-openmpi5 bin/peer-mpich5
	$(PEERS) -conda $(abspath $(CONDA_ENVS))

test-conda: $(patsubst %,$(CONDA_ENVS)/%/bin/mpiexec,openmpi5 mpich5 intel)
	MPIBENCH_TEST_CONDA=$(abspath $(CONDA_ENVS)) go test -p 1 -count 1 ./internal/transport/mpi
	MPIBENCH_TEST_CONDA=$(abspath $(CONDA_ENVS)) go test -count 1 -run '^TestMPI' ./e2e

# Installs one of them. The tests of the standard ABI need conda-mpich5.
conda-%: $(CONDA_ENVS)/%/bin/mpiexec ;

$(CONDA_ENVS)/%/bin/mpiexec:
	$(CONDA) create -q -y -p $(CONDA_ENVS)/$* --override-channels -c conda-forge '$(CONDA_$*)'

# conda's mpicc wants conda's compiler, which a plain C program can do without.
bin/peer-openmpi5 bin/peer-mpich5: bin/peer-%: bench/peers/mpi/peer.c | $(CONDA_ENVS)/%/bin/mpiexec
	@mkdir -p bin
	$(CC) -O2 -Wall -o $@ $< -I$(CONDA_ENVS)/$*/include -L$(CONDA_ENVS)/$*/lib -Wl,-rpath,$(abspath $(CONDA_ENVS))/$*/lib -lmpi

.PHONY: bench-advise bench-profile

ADVISE_DATA ?= mpibench-results/bench-advise

# Needs root, LAMMPS and GROMACS. Runs that ADVISE_DATA already holds are kept and judged again.
bench-advise: build
	internal/lab/cluster -n 4 bench/advise/measure bin/mpibench $(ADVISE_DATA)
	go run ./bench/advise bin/mpibench $(ADVISE_DATA)

bench-profile: build
	unshare --net --map-root-user sh -c 'ip link set lo up && bench/profile/measure bin/mpibench'

package hostlist

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func readSlurm(nodes string) (Allocation, error) {
	hosts, err := readComponent(nodes, "")
	return Allocation{Hosts: hosts, Components: [][]string{Names(hosts)}}, err
}

// readHeterogeneous joins a job's components. SLURM_JOB_NODELIST is then unset, or holds only the first.
func readHeterogeneous(size string) (Allocation, error) {
	count, err := strconv.Atoi(size)
	if err != nil || count < 1 {
		return Allocation{}, fmt.Errorf("%.20q is not a count of components", size)
	}
	var allocation Allocation
	var all list
	for component := range count {
		suffix := "_HET_GROUP_" + strconv.Itoa(component)
		hosts, err := readComponent(os.Getenv("SLURM_JOB_NODELIST"+suffix), suffix)
		for _, host := range hosts {
			err = cmp.Or(err, all.add(host))
		}
		if err != nil {
			return Allocation{}, fmt.Errorf("SLURM_JOB_NODELIST%s: %w", suffix, err)
		}
		allocation.Components = append(allocation.Components, Names(hosts))
	}
	allocation.Hosts = all.hosts
	return allocation, nil
}

// readComponent takes each host's slots from counts such as "4(x2),1", in variables with the given suffix.
func readComponent(nodes, suffix string) ([]Host, error) {
	hosts, err := Parse(nodes)
	counts := cmp.Or(os.Getenv("SLURM_JOB_CPUS_PER_NODE"+suffix), os.Getenv("SLURM_TASKS_PER_NODE"+suffix))
	if err != nil || counts == "" {
		return hosts, err
	}
	rest := hosts
	for run := range strings.SplitSeq(counts, ",") {
		count, repeats, _ := strings.Cut(strings.TrimSuffix(run, ")"), "(x")
		slots, errSlots := parseSlots(count)
		times, errTimes := parseSlots(cmp.Or(repeats, "1"))
		if errSlots != nil || errTimes != nil {
			return nil, fmt.Errorf("its counts of CPUs, %.60q, are not of the form 4(x2),1", counts)
		}
		for range min(times, len(rest)) {
			rest[0].Slots = slots
			rest = rest[1:]
		}
	}
	return hosts, nil
}

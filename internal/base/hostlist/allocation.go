package hostlist

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// The batch systems whose allocations are started on in a way of their own.
const (
	Slurm = "Slurm"
	OAR   = "OAR"
)

// Allocation is the hosts that a batch system gave this job.
type Allocation struct {
	// System is empty outside a job.
	System string
	Hosts  []Host
}

// sources are tried in order. Slurm comes first, since it can also set the variables of PBS.
var sources = []struct {
	system, variable string
	read             func(value string) ([]Host, error)
}{
	{Slurm, "SLURM_JOB_NODELIST", readSlurm},
	{Slurm, "SLURM_NODELIST", readSlurm},
	{"PBS", "PBS_NODEFILE", readSlotLines},
	{"LSF", "LSB_MCPU_HOSTS", readPairs},
	{"Grid Engine", "PE_HOSTFILE", ReadFile},
	{OAR, "OAR_NODEFILE", readSlotLines},
	{"Azure Batch", "AZ_BATCH_HOST_LIST", Parse},
	{"Azure Batch", "AZ_BATCH_NODE_LIST", Parse},
	{"HPC Pack", "CCP_NODES", readCountedPairs},
}

// Allocated reads the allocation from the environment.
func Allocated() (Allocation, error) {
	for _, source := range sources {
		if value := strings.TrimSpace(os.Getenv(source.variable)); value != "" {
			hosts, err := source.read(value)
			if err != nil {
				return Allocation{}, fmt.Errorf("%s's %s: %w", source.system, source.variable, err)
			}
			return Allocation{source.system, hosts}, nil
		}
	}
	return Allocation{}, nil
}

// readSlurm takes each host's slots from counts such as "4(x2),1".
func readSlurm(value string) ([]Host, error) {
	hosts, err := Parse(value)
	counts := cmp.Or(os.Getenv("SLURM_JOB_CPUS_PER_NODE"), os.Getenv("SLURM_TASKS_PER_NODE"))
	if err != nil || counts == "" {
		return hosts, err
	}
	next := 0
	for run := range strings.SplitSeq(counts, ",") {
		count, repeats, _ := strings.Cut(strings.TrimSuffix(run, ")"), "(x")
		slots, errSlots := parseSlots(count)
		times, errTimes := parseSlots(cmp.Or(repeats, "1"))
		if errSlots != nil || errTimes != nil {
			return nil, fmt.Errorf("its counts of CPUs, %.60q, are not of the form 4(x2),1", counts)
		}
		for ; times > 0 && next < len(hosts); times, next = times-1, next+1 {
			hosts[next].Slots = slots
		}
	}
	return hosts, nil
}

// readSlotLines reads a file with a line for each slot.
func readSlotLines(path string) ([]Host, error) {
	hosts, err := ReadFile(path)
	for i := range hosts {
		hosts[i].Slots = max(hosts[i].Slots, 1)
	}
	return hosts, err
}

// readPairs reads "a 4 b 2".
func readPairs(value string) ([]Host, error) {
	var l list
	for fields := strings.Fields(value); len(fields) > 0; fields = fields[2:] {
		if len(fields) == 1 {
			return nil, fmt.Errorf("%.60q has no count of slots", fields[0])
		}
		slots, err := parseSlots(fields[1])
		if err == nil {
			err = l.add(Host{Name: fields[0], Slots: slots})
		}
		if err != nil {
			return nil, err
		}
	}
	return l.result()
}

// readCountedPairs reads "2 a 4 b 2".
func readCountedPairs(value string) ([]Host, error) {
	fields := strings.Fields(value)
	if count, err := strconv.Atoi(fields[0]); err != nil || count != len(fields)/2 {
		return nil, fmt.Errorf("%.60q is not a count followed by that many hosts and their slots", value)
	}
	return readPairs(strings.Join(fields[1:], " "))
}

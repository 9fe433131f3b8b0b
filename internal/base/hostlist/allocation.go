package hostlist

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Allocation is the hosts that a batch system gave this job, and the system's own way to reach them.
type Allocation struct {
	// System is empty outside a job.
	System string
	Hosts  []Host
	// Components holds the hosts of each component of a Slurm job. Only a heterogeneous job has several.
	Components [][]string
	Shell      Shell
}

// Shell is a batch system's remote shell, which is called as COMMAND... HOST PROGRAM ARGUMENT...
type Shell struct {
	Command []string
	// WrapsSSH is set if it takes ssh's options, and so can replace ssh for mpirun too.
	WrapsSSH bool
	// Detached is set if the program gets the job's stdin and stdout, and not the shell's.
	Detached bool
	// TakesSlot is set if each program that it starts uses up one of the host's slots.
	TakesSlot bool
}

// Holds says whether every one of the names is a host of the allocation.
func (a Allocation) Holds(names []string) bool {
	held := map[string]bool{}
	for _, host := range a.Hosts {
		held[host.Name] = true
	}
	return len(held) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !held[name] })
}

// sources are tried in order. Flux may run inside a Slurm job, and Slurm can set the variables of PBS too.
var sources = []struct {
	system, variable string
	// read returns no hosts and no error if the variable proves not to describe an allocation.
	read  func(value string) (Allocation, error)
	shell Shell
}{
	{"Flux", "FLUX_URI", hostsOnly(askFlux), Shell{}},
	{"Slurm", "SLURM_HET_SIZE", readHeterogeneous, Shell{}},
	{"Slurm", "SLURM_JOB_NODELIST", readSlurm, Shell{}},
	{"Slurm", "SLURM_NODELIST", readSlurm, Shell{}},
	{"PBS", "PBS_NODEFILE", hostsOnly(readSlotLines), Shell{Command: []string{"pbs_tmrsh"}, Detached: true}},
	{"LSF", "LSB_MCPU_HOSTS", hostsOnly(readPairs), Shell{Command: []string{"blaunch"}}},
	{"Grid Engine", "PE_HOSTFILE", hostsOnly(ReadFile), Shell{Command: []string{"qrsh", "-inherit"}, TakesSlot: true}},
	{"OAR", "OAR_NODEFILE", hostsOnly(readSlotLines), Shell{Command: []string{"oarsh"}, WrapsSSH: true}},
	{"Azure Batch", "AZ_BATCH_HOST_LIST", hostsOnly(Parse), Shell{}},
	{"Azure Batch", "AZ_BATCH_NODE_LIST", hostsOnly(Parse), Shell{}},
	{"HPC Pack", "CCP_NODES", hostsOnly(readCountedPairs), Shell{}},
}

func hostsOnly(read func(string) ([]Host, error)) func(string) (Allocation, error) {
	return func(value string) (Allocation, error) {
		hosts, err := read(value)
		return Allocation{Hosts: hosts}, err
	}
}

// Allocated reads the allocation from the environment.
func Allocated() (Allocation, error) {
	for _, source := range sources {
		value := strings.TrimSpace(os.Getenv(source.variable))
		if value == "" {
			continue
		}
		allocation, err := source.read(value)
		if err != nil {
			return Allocation{}, fmt.Errorf("%s's %s: %w", source.system, source.variable, err)
		}
		if len(allocation.Hosts) > 0 {
			allocation.System, allocation.Shell = source.system, source.shell
			return allocation, nil
		}
	}
	return Allocation{}, nil
}

// askFlux returns the hosts of the instance that flux batch, flux alloc or flux start made for this user.
// A task of flux run, or a client of the site's own instance, has no claim to the instance's hosts.
func askFlux(string) ([]Host, error) {
	if os.Getenv("FLUX_JOB_ID") != "" {
		return nil, nil
	}
	owner, err := fluxAttribute("security.owner")
	if err != nil || owner != strconv.Itoa(os.Getuid()) {
		return nil, err
	}
	hosts, err := fluxAttribute("hostlist")
	if err != nil {
		return nil, err
	}
	return Parse(hosts)
}

func fluxAttribute(name string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "flux", "getattr", name)
	cmd.WaitDelay = time.Second
	value, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("flux getattr %s: %w; give --hosts or --hostfile", name, err)
	}
	return strings.TrimSpace(string(value)), nil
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

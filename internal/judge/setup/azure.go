package setup

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// azureSize splits a size such as Standard_HB120-16rs_v3 into its family and core count, and the letters after them.
var azureSize = regexp.MustCompile(`^(?:standard_|basic_)?([a-z]+\d+)(?:-\d+)?([a-z]*)(?:_.*)?$`)

// sizeHasRDMA reads the "r" among a size's letters. The old A8 and A9 have RDMA without it, and A8_v2 has none.
func sizeHasRDMA(size string) (has, known bool) {
	size = strings.ToLower(size)
	parts := azureSize.FindStringSubmatch(size)
	if parts == nil {
		return false, false
	}
	old := (parts[1] == "a8" || parts[1] == "a9") && strings.HasSuffix(size, parts[1])
	return old || strings.Contains(parts[2], "r"), true
}

func checkPools(e *exam) string {
	var seen []string
	for _, pool := range e.Pools {
		e.checkPool(pool)
		has, _ := sizeHasRDMA(pool.VMSize)
		seen = append(seen,
			cmp.Or(pool.Name, "a pool")+when(pool.VMSize != "", " of "+pool.VMSize)+when(has, ", with RDMA"))
	}
	return joinFirst(seen, "; ")
}

func (e *exam) checkPool(pool results.BatchPool) {
	name := strings.TrimSpace("The pool " + pool.Name)
	const stuck = ", so a multi-instance task stays active forever."
	if pool.InterNode != nil && !*pool.InterNode {
		e.add(fail, "azure-internode-off", nil, name+" allows no traffic between its nodes"+stuck,
			`Create it again with enableInterNodeCommunication set to true `+
				`(in ARM, interNodeCommunication: "Enabled").`)
	}
	if pool.TaskSlots > 1 {
		e.add(fail, "azure-task-slots", nil,
			fmt.Sprintf("%s has %d task slots on each node%s", name, pool.TaskSlots, stuck),
			"Create it again with taskSlotsPerNode set to 1. One task can still start a rank on every core.")
	}
	has, sizeKnown := sizeHasRDMA(pool.VMSize)
	if sizeKnown && !has {
		e.add(warn, "azure-no-rdma", nil,
			fmt.Sprintf("%s is of the size %s, which has no RDMA, so MPI will use TCP.", name, pool.VMSize),
			`Sizes with an "r" after their core count have it, such as Standard_HB120rs_v3. `+
				`'mpibench advise' tells whether it would pay.`)
	}
	if pool.Windows {
		e.add(info, "azure-windows", nil, name+" runs Windows, where ranks start through MS-MPI.",
			"Install MS-MPI in the pool's start task, and start smpd in the task's coordination command.")
	}
	for _, text := range pool.Ranges {
		if subnet, err := netip.ParsePrefix(text); err == nil && subnet.Overlaps(dockerDefault) {
			e.add(warn, "docker-subnet", nil,
				fmt.Sprintf("%s has the subnet %s, which collides with %s, Docker's default.", name, subnet,
					dockerDefault),
				"Nodes that run containers can lose each other. Use a subnet outside that range.")
		}
	}
	subnetRange := "the range of the subnet " + pool.Subnet + ", which must avoid " + dockerDefault.String()
	var unknown []string
	for _, setting := range []struct {
		name  string
		known bool
	}{
		{"traffic between nodes", pool.InterNode != nil}, {"task slots", pool.TaskSlots > 0}, {"size", sizeKnown},
		{subnetRange, pool.Subnet == "" || len(pool.Ranges) > 0},
	} {
		if !setting.known {
			unknown = append(unknown, setting.name)
		}
	}
	if len(unknown) > 0 {
		e.add(info, "azure-unchecked", nil,
			name+" has settings that the file does not give: "+strings.Join(unknown, "; ")+".",
			"'az batch pool show' prints a pool's values, and 'az network vnet subnet show' a subnet's range.")
	}
}

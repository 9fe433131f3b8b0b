package cluster

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/launch/meet"
)

// askSystem tells hosts apart by their addresses too, since clones of one image may share a name.
func (m *Machine) askSystem() {
	m.Kernel = fmt.Sprint(m.Hostname, " ", meet.OwnAddresses())
	m.Host = m.Kernel
	_, m.Memory = sys.HostMemory()
}

// coreOf returns a name that the CPUs of one core share.
func coreOf(cpu int) string {
	return strconv.Itoa(slices.IndexFunc(sys.Cores(), func(core []int) bool { return slices.Contains(core, cpu) }))
}

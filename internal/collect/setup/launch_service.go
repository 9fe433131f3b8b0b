package setup

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/cluster"
)

// launchServicePort is where MS-MPI's launch service and smpd listen, unless they are told otherwise.
const launchServicePort = 8677

type portTrial struct {
	To    netip.AddrPort
	Limit time.Duration
}

// tryPort connects and sends nothing. It returns why it could not, or "".
var tryPort = cluster.NewTask("connect to a port", func(ctx context.Context, trial portTrial) (string, error) {
	conn, err := (&net.Dialer{Timeout: trial.Limit}).DialContext(ctx, "tcp", trial.To.String())
	failure, _ := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		conn.Close()
		return "", nil
	case errors.Is(err, sys.Refused):
		return "connection refused", nil
	case failure != nil && failure.Timeout():
		return "timed out", nil
	}
	return err.Error(), nil
})

// tryLaunchServices has each host with MS-MPI connect to the next one's launch service, as mpiexec and smpd would.
func (v *visit) tryLaunchServices(ctx context.Context) {
	hosts := slices.DeleteFunc(v.hosts(), func(n *cluster.Node) bool { return v.setups[n].LaunchService == nil })
	if len(hosts) < 2 || v.doctor.NetworkError != "" || slices.Contains(v.doctor.Skipped, "mpi-launch-service") {
		return
	}
	bounded, cancel := v.withStepTimeout(ctx)
	defer cancel()
	cluster.Each(hosts, func(i int, n *cluster.Node) {
		next := hosts[(i+1)%len(hosts)]
		trial := portTrial{netip.AddrPortFrom(next.Endpoint.Address, launchServicePort), v.Timeout / 2}
		if failure, err := tryPort.Call(bounded, n, trial); err == nil { // a lost host is recorded as such
			service := v.setups[next].LaunchService
			service.TriedFrom, service.Port, service.Error = n.Name, launchServicePort, failure
		}
	})
}

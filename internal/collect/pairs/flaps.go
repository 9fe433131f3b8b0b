package pairs

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/results"
)

// readLinkDowns returns how often each port's link has gone down since boot. One that has no such count is absent.
var readLinkDowns = cluster.NewTask("count link flaps",
	func(_ context.Context, ports []results.Port) (map[string]int, error) {
		downs := map[string]int{}
		for _, port := range ports {
			device, number, _ := strings.Cut(port.Device, ":")
			for _, file := range []string{
				filepath.Join("/sys/class/net", port.Interface, "carrier_down_count"),
				filepath.Join("/sys/class/infiniband", device, "ports", number, "counters/link_downed"),
			} {
				text, _ := os.ReadFile(file)
				if count, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
					downs[port.Device] = count
					break
				}
			}
		}
		return downs, nil
	})

func (c *clusterTester) readDowns(ctx context.Context) map[health.Endpoint]int {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var mutex sync.Mutex
	all := map[health.Endpoint]int{}
	nodes, ports := c.byNode()
	cluster.Each(nodes, func(_ int, n *cluster.Node) {
		var request []results.Port
		for _, p := range ports[n] {
			request = append(request, p.Port.Port)
		}
		downs, _ := readLinkDowns.Call(ctx, n, request) // a host that does not answer is dealt with as lost
		mutex.Lock()
		defer mutex.Unlock()
		for device, count := range downs {
			all[health.Endpoint{Host: n.Name, Device: device}] = count
		}
	})
	return all
}

func (c *clusterTester) CountFlaps(ctx context.Context, ports []results.Port) {
	downs := c.readDowns(ctx)
	for i, p := range ports {
		end := health.Endpoint{Host: p.Host, Device: p.Device}
		now, isRead := downs[end]
		atStart, wasRead := c.downsAtStart[end]
		if isRead && wasRead {
			ports[i].Flaps = max(p.Flaps, now-atStart)
		}
	}
}

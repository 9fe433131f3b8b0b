package fabric_test

import (
	"fmt"
	"log"

	"github.com/mpibench/mpibench/fabric"
	"github.com/mpibench/mpibench/results"
)

func ExampleInventory() {
	host := fabric.Inventory(nil)
	for _, port := range host.RDMAPorts {
		fmt.Println(port.Name(), port.Kind, port.State)
	}
}

// Two hosts share a slow network and a fast one. A run would try the fast one first.
func ExampleNetworks() {
	var hosts []results.Host
	for n := 1; n <= 2; n++ {
		hosts = append(hosts, results.Host{Name: fmt.Sprint("n", n), Interfaces: []results.Interface{
			{Name: "eth0", Kind: "ethernet", State: "up", SpeedMbit: 1000, Addresses: []string{fmt.Sprintf("10.0.0.%d/24", n)}},
			{Name: "eth1", Kind: "ethernet", State: "up", SpeedMbit: 25000, Addresses: []string{fmt.Sprintf("10.1.0.%d/24", n)}},
		}})
	}
	networks, err := fabric.Networks(hosts, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, network := range networks {
		fmt.Println(network.Name, "on", network.Endpoints[0].Interface)
	}
	// Output:
	// 10.1.0.0/24 on eth1
	// 10.0.0.0/24 on eth0
}

package switches

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

// neighbors is what a host's lldpd has heard.
type neighbors struct {
	ByInterface map[string]results.SwitchPort
	// Problem is set where lldpd runs and could not be asked.
	Problem string
}

var askLLDP = cluster.NewTask("ask lldpd", func(ctx context.Context, _ struct{}) (neighbors, error) {
	return ownNeighbors(ctx), nil
})

func ownNeighbors(ctx context.Context) neighbors {
	const lldpdSocket = "/run/lldpd.socket"
	// Unlike json, json0 has the same shape however many neighbors there are.
	a := command{"lldpcli", []string{"-f", "json0", "show", "neighbors"}, 5 * time.Second}.run(ctx)
	if a.Failure != "" {
		if _, err := os.Stat(lldpdSocket); err != nil {
			return neighbors{}
		}
		return neighbors{Problem: "lldpcli failed: " + a.why()}
	}
	ports, err := parseNeighbors(a.Output)
	if err != nil {
		return neighbors{Problem: "what lldpcli -f json0 printed cannot be read: " + err.Error()}
	}
	return neighbors{ByInterface: ports}
}

func (n neighbors) addTo(host *results.Host) {
	host.LLDPError, host.Interfaces = n.Problem, slices.Clone(host.Interfaces)
	for i, f := range host.Interfaces {
		host.Interfaces[i].SwitchPort = n.ByInterface[f.Name]
	}
}

// field is an element of json0, in which each is a list.
type field []struct{ Type, Value string }

func (f field) value() string {
	if len(f) == 0 {
		return ""
	}
	return f[0].Value
}

type neighbor struct {
	Name    string
	Chassis []struct {
		ID, Name   field
		Capability []capability
	}
	Port []struct{ ID, Descr field }
}

type capability struct {
	Type    string
	Enabled bool
}

// parseNeighbors returns the switch port of each interface that hears just one. Several are heard through a switch
// that passes LLDP on, and then none of them is known to be the nearest.
func parseNeighbors(text string) (map[string]results.SwitchPort, error) {
	var all struct {
		LLDP []struct{ Interface []neighbor }
	}
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		return nil, err
	}
	ports, isAmbiguous := map[string]results.SwitchPort{}, map[string]bool{}
	for _, list := range all.LLDP {
		for _, n := range list.Interface {
			port, isSwitch := n.switchPort()
			if !isSwitch {
				continue
			}
			// One switch may be heard twice, by LLDP and by CDP.
			if earlier, again := ports[n.Name]; !again {
				ports[n.Name] = port
			} else if earlier.Chassis != port.Chassis && (earlier.Switch != port.Switch || port.Switch == "") {
				isAmbiguous[n.Name] = true
			}
		}
	}
	for name := range isAmbiguous {
		delete(ports, name)
	}
	return ports, nil
}

// switchPort is false for a neighbor that says that it is something else, such as a host.
func (n neighbor) switchPort() (results.SwitchPort, bool) {
	if len(n.Chassis) == 0 || len(n.Port) == 0 {
		return results.SwitchPort{}, false
	}
	chassis, port := n.Chassis[0], n.Port[0]
	forwards := func(c capability) bool { return c.Enabled && (c.Type == "Bridge" || c.Type == "Router") }
	at := results.SwitchPort{Switch: chassis.Name.value(), Chassis: chassis.ID.value(), Port: port.ID.value()}
	// A port's ID may be its MAC address or an index. Its description is then the name that people use.
	if len(port.ID) == 0 || port.ID[0].Type == "mac" || port.ID[0].Type == "local" && strings.Trim(at.Port, "0123456789") == "" {
		at.Port = cmp.Or(port.Descr.value(), at.Port)
	}
	isSwitch := len(chassis.Capability) == 0 || slices.ContainsFunc(chassis.Capability, forwards)
	return at, isSwitch && at.Switch+at.Chassis != ""
}

package compare

import (
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// plans notes the settings that no launch records.
func (l *changeList) plans(before, after *results.Plan) {
	if before == nil || after == nil {
		return
	}
	l.note("", "streams", whole(max(before.Streams, 1)), whole(max(after.Streams, 1)))
	l.settings("variable %s", variablesOf(before), variablesOf(after))
}

func variablesOf(plan *results.Plan) map[string]string {
	variables := map[string]string{}
	for _, pair := range plan.Environment {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return variables
}

// scans notes how two checks were made differently, and on which ports.
func (l *changeList) scans(before, after *results.Scan) {
	if before == nil || after == nil {
		return
	}
	l.note("", "path", string(before.Path), string(after.Path))
	l.note("", "libfabric provider", before.Provider(), after.Provider())
	l.note("", "waiting", string(before.Wait), string(after.Wait))
	if before.Path != "" && after.Path != "" { // an import does not say
		l.note("", "streams", whole(max(before.Streams, 1)), whole(max(after.Streams, 1)))
	}
	for _, f := range []struct {
		what string
		of   func(results.Port) string
	}{
		{"ports tested", func(p results.Port) string { return p.Device }},
		{"networks tested", func(p results.Port) string { return p.Network }},
		{"line rate of the ports tested", func(p results.Port) string { return rate(p.LineRateMbit) }},
	} {
		olds, news := byHost(before.Ports, f.of), byHost(after.Ports, f.of)
		for _, host := range after.Hosts {
			l.note(host, f.what, strings.Join(olds[host], ", "), strings.Join(news[host], ", "))
		}
	}
}

// byHost returns the different values that each host's tested ports have.
func byHost(ports []results.Port, of func(results.Port) string) map[string][]string {
	values := map[string][]string{}
	for _, port := range ports {
		if v := of(port); v != "" && port.Missing == "" && !slices.Contains(values[port.Host], v) {
			values[port.Host] = append(values[port.Host], v)
		}
	}
	return values
}

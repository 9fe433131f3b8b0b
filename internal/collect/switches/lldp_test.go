package switches

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestNeighbors(t *testing.T) {
	heard := func(face, name, idType, id, role string) string {
		return fmt.Sprintf(`{"name": %q, "via": "LLDP", "chassis": [{"id": [{"type": "mac", "value": "mac of %s"}],
			"name": [{"value": %[2]q}], "capability": [{"type": %[5]q, "enabled": true}, {"type": "Bridge", "enabled": false}]}],
			"port": [{"id": [{"type": %[3]q, "value": %[4]q}], "descr": [{"value": "described"}]}]}`, face, name, idType, id, role)
	}
	got, err := parseNeighbors(`{"lldp": [{"interface": [` + strings.Join([]string{
		heard("e0", "leaf1", "ifname", "swp1", "Router"), heard("e0", "n2", "mac", "02:00:00:00:00:02", "Station"),
		heard("e1", "leaf2", "local", "531", "Bridge"), heard("e2", "leaf3", "local", "Eth1/2", "Bridge"),
		heard("e3", "leaf4", "ifname", "swp1", "Bridge"), heard("e3", "leaf5", "ifname", "swp1", "Bridge"),
	}, ",") + `]}]}`)
	const want = "map[e0:{leaf1 mac of leaf1 swp1} e1:{leaf2 mac of leaf2 described} e2:{leaf3 mac of leaf3 Eth1/2}]"
	if err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
	if got, err := parseNeighbors(`{"lldp": [{}]}`); err != nil || len(got) > 0 {
		t.Errorf("no neighbors gave %v, %v", got, err)
	}
}

func TestAMissingProgramIsNamedWithItsPackage(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	defer func(folders []string) { systemFolders = folders }(systemFolders)
	systemFolders = []string{t.TempDir()}
	w := Request{}.newWatch(nil)
	w.discover(t.Context(), []vantage{{host: "login", limit: time.Minute}}, nil)
	said := fmt.Sprint(w.problems)
	if !strings.Contains(said, "ibnetdiscover failed on login: it is not installed") || !strings.Contains(said, "Install infiniband-diags") {
		t.Errorf("got %s", said)
	}
}

package netname

import "testing"

func TestIsContainerBridge(t *testing.T) {
	for name, want := range map[string]bool{
		"docker0": true, "docker_gwbridge": true, "br-0123456789ab": true, "virbr0": true, "cni-podman0": true,
		"br0": false, "br-ex": false, "br-storage": false, "eth0": false, "ib0": false,
	} {
		if IsContainerBridge(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

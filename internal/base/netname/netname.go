// Package netname recognises network interfaces by the names that their makers give them.
package netname

import "regexp"

// Docker calls the bridge of a user's network "br-" and the start of the network's ID.
var containerBridge = regexp.MustCompile(`^((docker|podman|cni|virbr|lxcbr|lxdbr).*|br-[0-9a-f]{12})$`)

// IsContainerBridge reports whether an interface leads only to a host's own containers or virtual machines.
// Many hosts have the same address on such a bridge, so no other host can be reached through it.
func IsContainerBridge(name string) bool { return containerBridge.MatchString(name) }

// IsOverlay reports whether an interface is a tunnel or a bridge for containers, whose speed says nothing of any wire.
func IsOverlay(name, kind string) bool {
	switch kind {
	case "tuntap", "wireguard", "vxlan", "geneve", "gre", "ipip", "sit", "ppp":
		return true
	}
	return IsContainerBridge(name)
}

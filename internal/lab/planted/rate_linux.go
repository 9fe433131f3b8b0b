package planted

import (
	"fmt"
	"os"
)

// taps keeps the devices of SetLineRate open, since a tap has a link only for as long as that lasts.
var taps []*os.File

// SetLineRate makes a host report a line rate above a veth's 10 Gbit/s. Its address moves to a bridge over eth0,
// and a bridge reports the rate of its fastest port, here an idle tap.
func SetLineRate(host, mbit int) error {
	name := fmt.Sprint("rate", host)
	tap, err := openTap(name)
	if err != nil {
		return err
	}
	taps = append(taps, tap)
	return run(fmt.Sprintf(`ethtool -s %[1]s speed %[3]d duplex full autoneg off
		ip link set %[1]s netns n%[2]d
		on n%[2]d bash -ec 'ip link add lan address $(cat /sys/class/net/eth0/address) up type bridge
			ip link set eth0 master lan; ip link set %[1]s master lan up
			ip addr flush dev eth0; ip addr add 198.18.0.%[2]d/24 dev lan
			for _ in $(seq 200); do [ $(cat /sys/class/net/lan/speed) = %[3]d ] && break; sleep 0.05; done'`, name, host, mbit))
}

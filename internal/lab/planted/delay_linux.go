package planted

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const addedDelay = time.Millisecond

// delay puts this process between a port and its switch, for as long as it runs, and holds every
// frame for a while. Not every kernel has netem.
func delay(port string) error {
	if err := run("ip link add brd" + port + " up type bridge"); err != nil {
		return err
	}
	near, err := openTap("near" + port)
	if err != nil {
		return err
	}
	far, err := openTap("far" + port)
	if err != nil {
		return err
	}
	go relay(near, far)
	go relay(far, near)
	return run(fmt.Sprintf(`switch=$(basename $(readlink /sys/class/net/%[1]s/master)) mtu=$(cat /sys/class/net/%[1]s/mtu)
		ip link set far%[1]s mtu $mtu txqueuelen 10000 master $switch up
		ip link set near%[1]s mtu $mtu txqueuelen 10000 master brd%[1]s up
		ip link set %[1]s master brd%[1]s`, port))
}

func openTap(name string) (*os.File, error) {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, fmt.Errorf("/dev/net/tun: %w", err)
	}
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	// With the header and offloads, a frame is a whole TCP segment of up to 64 KiB, which saves CPU.
	request.SetUint16(unix.IFF_TAP | unix.IFF_NO_PI | unix.IFF_VNET_HDR)
	if err := unix.IoctlIfreq(fd, unix.TUNSETIFF, request); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), unix.IoctlSetInt(fd, unix.TUNSETOFFLOAD, unix.TUN_F_CSUM|unix.TUN_F_TSO4)
}

func relay(from, to *os.File) {
	type frame struct {
		data []byte
		due  time.Time
	}
	held := make(chan frame, 10000)
	defer close(held)
	go func() {
		for f := range held {
			time.Sleep(time.Until(f.due))
			_, _ = to.Write(f.data) // fails only until the tap is up
		}
	}()
	for buffer := make([]byte, 1<<17); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		held <- frame{append([]byte(nil), buffer[:n]...), time.Now().Add(addedDelay)}
	}
}

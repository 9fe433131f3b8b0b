package fabric

import (
	"unsafe"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"

	"github.com/mpibench/mpibench/results"
)

// askDrivers adds what each interface's driver knows.
func askDrivers(ifaces []results.Interface) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(socket)
	for i := range ifaces {
		askDriver(socket, &ifaces[i])
	}
}

func askDriver(socket int, iface *results.Interface) {
	if info, err := unix.IoctlGetEthtoolDrvinfo(socket, iface.Name); err == nil {
		text := func(field [32]byte) string { return known(unix.ByteSliceToString(field[:])) }
		iface.Driver, iface.DriverVersion, iface.Firmware = text(info.Driver), text(info.Version), text(info.Fw_version)
		if address := text(info.Bus_info); address != "" {
			bus := readBusDevice(liveSys.sub("bus/pci/devices", address))
			iface.NUMANode, iface.PCI = bus.node, bus.pci
		}
	}
	if link := (ethtool.EthtoolCmd{Cmd: unix.ETHTOOL_GSET}); ask(socket, iface.Name, &link) {
		iface.SpeedMbit = validSpeed(uint32(link.Speed_hi)<<16 | uint32(link.Speed))
	}
	if pause := (ethtool.Pause{Cmd: unix.ETHTOOL_GPAUSEPARAM}); ask(socket, iface.Name, &pause) {
		iface.Pause = [2][2]string{{"off", "tx"}, {"rx", "rx+tx"}}[min(pause.RxPause, 1)][min(pause.TxPause, 1)]
	}
}

// ask makes one ethtool request. The ethtool package's own calls keep the reply's address in
// a uintptr, which goes stale if the goroutine's stack moves.
func ask[T ethtool.EthtoolCmd | ethtool.Pause](socket int, name string, reply *T) bool {
	request := struct {
		name [unix.IFNAMSIZ]byte
		data *T
		_    [24]byte // the rest of struct ifreq
	}{data: reply}
	copy(request.name[:unix.IFNAMSIZ-1], name)
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request)))
	return errno == 0
}

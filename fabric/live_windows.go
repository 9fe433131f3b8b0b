package fabric

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/results"
)

// liveHost reads all of the inventory but its name and architecture.
func liveHost([]string) results.Host {
	host := results.Host{
		Kernel: windowsVersion(), CPUModel: processorName(), CPUs: len(slices.Concat(sys.Cores()...)),
		Windows: &results.Windows{NetworkDirect: networkDirectProviders(winsockCatalog())},
	}
	host.Memory, _ = sys.HostMemory()
	var err error
	host.Interfaces, err = liveInterfaces()
	if err != nil {
		host.InterfacesError = err.Error()
	}
	return host
}

// windowsVersion ends in the revision, where the registry has it, since that is what an update changes.
func windowsVersion() string {
	v := windows.RtlGetVersion()
	version := fmt.Sprintf("Windows %d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `SOFTWARE\Microsoft\Windows NT\CurrentVersion`, registry.READ)
	if err != nil {
		return version
	}
	defer key.Close()
	if revision, _, err := key.GetIntegerValue("UBR"); err == nil {
		version += fmt.Sprint(".", revision)
	}
	return version
}

func processorName() string {
	const first = `HARDWARE\DESCRIPTION\System\CentralProcessor\0`
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, first, registry.READ)
	if err != nil {
		return ""
	}
	defer key.Close()
	name, _, _ := key.GetStringValue("ProcessorNameString")
	return strings.TrimSpace(name)
}

var enumProtocols = windows.NewLazySystemDLL("ws2_32.dll").NewProc("WSCEnumProtocols")

// winsockCatalog lists Winsock's providers, with the hidden ones. It is nil if they cannot be read.
func winsockCatalog() []windows.WSAProtocolInfo {
	var size, failure uint32
	_, _, _ = enumProtocols.Call(0, 0, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&failure)))
	catalog := make([]windows.WSAProtocolInfo, uintptr(size)/unsafe.Sizeof(windows.WSAProtocolInfo{})+1)
	count, _, _ := enumProtocols.Call(0, uintptr(unsafe.Pointer(&catalog[0])), uintptr(unsafe.Pointer(&size)),
		uintptr(unsafe.Pointer(&failure)))
	if int32(count) < 0 {
		return nil
	}
	return catalog[:int32(count)]
}

// networkDirectProviders picks a catalog's entries by the marks that Microsoft's NetworkDirect library looks for.
// Version 1 providers need not set PFL_NETWORKDIRECT_PROVIDER. One provider has an entry for each IP version.
func networkDirectProviders(catalog []windows.WSAProtocolInfo) []string {
	const services = windows.XP1_GUARANTEED_DELIVERY | windows.XP1_GUARANTEED_ORDER |
		windows.XP1_MESSAGE_ORIENTED | windows.XP1_CONNECT_DATA
	if catalog == nil {
		return nil
	}
	names := []string{}
	for _, p := range catalog {
		isMarked := p.Version == 1 || p.ProviderFlags&windows.PFL_NETWORKDIRECT_PROVIDER != 0
		if isMarked && p.ProviderFlags&windows.PFL_HIDDEN != 0 && p.ServiceFlags1&services == services &&
			p.SocketType == -1 && p.Protocol == 0 {
			names = append(names, windows.UTF16ToString(p.ProtocolName[:]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func liveCounters([]string) (counters []results.Counter) {
	adapters, _ := listAdapters() // counters that cannot be read are absent
	for _, a := range adapters {
		row := windows.MibIfRow2{InterfaceLuid: a.Luid}
		isLoopback := a.IfType == windows.IF_TYPE_SOFTWARE_LOOPBACK
		if isLoopback || windows.GetIfEntry2Ex(windows.MibIfEntryNormal, &row) != nil {
			continue
		}
		add := func(name string, received, sent uint64) {
			counters = append(counters, results.Counter{Device: adapterName(a), Name: "rx_" + name, Value: received},
				results.Counter{Device: adapterName(a), Name: "tx_" + name, Value: sent})
		}
		add("bytes", row.InOctets, row.OutOctets)
		add("packets", row.InUcastPkts+row.InNUcastPkts, row.OutUcastPkts+row.OutNUcastPkts)
		add("errors", row.InErrors, row.OutErrors)
		add("dropped", row.InDiscards, row.OutDiscards)
	}
	return append(counters, tcpStatistics()...)
}

var getTCPStatistics = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetTcpStatisticsEx")

// tcpStatistics adds up those of IPv4 and IPv6. They wrap at 32 bits, which Changes takes for a reset.
func tcpStatistics() []results.Counter {
	var sent, repeated uint64
	for _, family := range []uintptr{windows.AF_INET, windows.AF_INET6} {
		var statistics struct { // MIB_TCPSTATS
			_              [10]uint32
			sent, repeated uint32
			_              [3]uint32
		}
		failure, _, _ := getTCPStatistics.Call(uintptr(unsafe.Pointer(&statistics)), family)
		if failure != 0 && family == windows.AF_INET { // a host may lack IPv6
			return nil
		}
		sent, repeated = sent+uint64(statistics.sent), repeated+uint64(statistics.repeated)
	}
	return []results.Counter{
		{Device: "tcp", Name: "segments_out", Value: sent}, {Device: "tcp", Name: "retransmits", Value: repeated},
	}
}

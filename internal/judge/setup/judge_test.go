package setup

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

// healthy is a cluster with a bonded Ethernet, InfiniBand with a spare port, and a program.
func healthy(count int) *results.Result {
	r := &results.Result{Kind: results.KindDoctor, Complete: true, Doctor: &results.Doctor{Network: "10.0.0.0/16", Hello: &results.Hello{Ranks: count}}}
	name := func(i int) string { return fmt.Sprint("n", i%count+1) }
	ip := func(i int) string { return fmt.Sprintf("10.0.%d.%d", i%count/250, i%count%250+1) }
	for i := range count {
		port := results.RDMAPort{
			Device: fmt.Sprint("mlx5_", i%2), Port: 1, Kind: results.PortInfiniBand, State: results.PortActive, SpeedMbit: 200000, Model: "CX6",
			Driver: "mlx5_core", DriverVersion: "24.04", Firmware: "20.39",
			PCI: results.PCI{Address: "0000:41:00.0", SpeedGT: 16, Lanes: 16, MaxSpeedGT: 16, MaxLanes: 16},
		}
		h := results.Host{
			Name: name(i), Kernel: "5.14.0", CPUs: 64, Memory: 256 << 30,
			RDMAPorts: []results.RDMAPort{port, {Device: port.Device, Port: 2, Kind: port.Kind, State: "down", Model: port.Model}},
			Interfaces: []results.Interface{
				{Name: "bond0", Kind: "bond", State: "up", MTU: 9000, SpeedMbit: 50000, Addresses: []string{ip(i) + "/16"}},
				{Name: "eth0", State: "up", Master: "bond0", Driver: "ice", DriverVersion: "5.14.0", Firmware: "4.20", PCI: results.PCI{Address: "1", ID: "8086:159B"}},
				{Name: "eth1", State: "up", Master: "bond0"},
				{Name: "eno1", State: "up", MTU: 1500, SpeedMbit: 1000, Addresses: []string{strings.Replace(ip(i), "10.0", "10.9", 1) + "/16"}},
				{Name: "eno2", State: "no-carrier"},
			},
			Setup: &results.Setup{
				Hostname: name(i), Interface: "bond0", Memlock: &results.Limit{}, OpenFiles: &results.Limit{Soft: new(int64(1024))},
				Clock:        &results.Clock{Offset: time.Hour + time.Duration(i%7)*time.Millisecond, Uncertainty: time.Millisecond},
				SharedMemory: &results.SharedMemory{Size: 128 << 30, Free: 100 << 30},
				MPI:          &results.File{Path: "/opt/libmpi.so.40", Digest: "aa"}, MPIVersion: "Open MPI 5.0.5",
				Program: &results.Program{
					File: results.File{Name: "solver", Digest: "bb"}, Runtimes: []results.File{{Name: "mono", Digest: "cc"}},
					Libraries: []results.File{{Name: "libc.so.6", Digest: "dd"}, {Name: "libm.so.6", Digest: "ee"}},
				},
			},
		}
		for step := range min(count, 5) {
			h.Setup.Lookups = append(h.Setup.Lookups, results.Lookup{Name: name(i + step), Addresses: []string{ip(i + step)}})
			if step > 0 {
				h.Setup.Reached = append(h.Setup.Reached, name(i+step))
			}
		}
		r.Hosts = append(r.Hosts, h)
	}
	return r
}

// verdict judges a result after saving and reading it, and gives each finding as "SEVERITY CODE HOSTS".
func verdict(t *testing.T, r *results.Result) (brief, messages string) {
	t.Helper()
	var file bytes.Buffer
	if err := r.Write(&file); err != nil {
		t.Fatal(err)
	}
	r, err := results.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, f := range Judge(r) {
		if !slices.Contains(Codes(), f.Code) {
			t.Errorf("no check lists the code %s, so --skip would refuse it", f.Code)
		}
		all, messages = append(all, strings.TrimSpace(fmt.Sprintln(f.Severity, f.Code, hostlist.Compact(f.Hosts)))), messages+f.Message+"\n"
	}
	return strings.Join(all, "; "), messages
}

func TestHealthyClustersHaveNoFindings(t *testing.T) {
	for _, count := range []int{1, 2, 3, 300} {
		r := healthy(count)
		if got, messages := verdict(t, r); got != "" {
			t.Errorf("%d hosts: %s", count, messages)
		}
		for _, check := range Checks(r) {
			if count > 1 && check.Seen == "" && (!check.OnRequest || check.Name == "Program") {
				t.Errorf("%d hosts: %s saw nothing", count, check.Name)
			}
		}
	}
	if findings := Judge(&results.Result{Kind: results.KindRun, Hosts: healthy(2).Hosts}); findings != nil {
		t.Errorf("a run has %v", findings)
	}
}

func TestAnAddressThatEveryHostHasIsNoClash(t *testing.T) {
	r := healthy(4)
	for _, h := range r.Hosts {
		h.Interfaces[3].Addresses[0] = "192.168.122.15/24"
	}
	if got, messages := verdict(t, r); got != "" {
		t.Error(messages)
	}
}

func block(h *results.Host, peer string) {
	if i := slices.Index(h.Setup.Reached, peer); i >= 0 {
		h.Setup.Reached = slices.Delete(h.Setup.Reached, i, i+1)
		h.Setup.Unreached = append(h.Setup.Unreached, results.Failure{Host: peer, Error: "timed out"})
	}
}

func bridge(h *results.Host, cidr string) {
	h.Interfaces = append(h.Interfaces, results.Interface{Name: "docker0", Kind: "bridge", State: "no-carrier", Addresses: []string{cidr}})
}

func TestOneHostsFaultIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		plant         func(*results.Host)
		want, message string
	}{
		"cannot connect": {func(h *results.Host) {
			for _, peer := range slices.Clone(h.Setup.Reached) {
				block(h, peer)
			}
		}, "fail unreachable n3", "can connect to none"},
		"one pair":          {func(h *results.Host) { block(h, "n5") }, "fail unreachable n[3,5]", "n3 to n5"},
		"resolver hangs":    {func(h *results.Host) { h.Setup.Lookups[1] = results.Lookup{Name: "n4", TimedOut: true} }, "warn name-unresolved n3", "n4 (timed out)"},
		"own name":          {func(h *results.Host) { h.Setup.Lookups[0].Addresses[0] = "127.0.1.1" }, "warn name-loopback n3", ""},
		"peer on loopback":  {func(h *results.Host) { h.Setup.Lookups[1].Addresses[0] = "127.0.0.1" }, "warn name-wrong-address n3", ""},
		"bridge swallows":   {func(h *results.Host) { bridge(h, "10.0.0.250/24") }, "fail docker-subnet n3", "takes 10.0.0.0/24"},
		"bridge is wider":   {func(h *results.Host) { bridge(h, "10.1.0.1/15") }, "warn docker-subnet n3", "still works"},
		"bridge is apart":   {func(h *results.Host) { bridge(h, "172.17.0.1/16") }, "", ""},
		"Docker's default":  {func(h *results.Host) { h.Interfaces[3].Addresses[0] = "172.17.3.3/24" }, "info docker-subnet n3", "eno1"},
		"another's address": {func(h *results.Host) { h.Interfaces[3].Addresses[0] = "10.9.0.4/16" }, "fail address-duplicate n[3-4]", "n3:eno1 and n4:eno1 have the same address, 10.9.0.4"},
		"port waits":        {func(h *results.Host) { h.RDMAPorts[0].State = "init" }, "fail port-down n3", "mlx5_0:1 is init"},
		"state unknown":     {func(h *results.Host) { h.RDMAPorts[0].State = "" }, "", ""},
		"no adapter":        {func(h *results.Host) { h.RDMAPorts = nil }, "warn port-missing n3", "0 active InfiniBand ports where other hosts have 1"},
		"the other port":    {func(h *results.Host) { h.RDMAPorts[0].Port, h.RDMAPorts[1].Port = 2, 1 }, "", ""},
		"bond member":       {func(h *results.Host) { h.Interfaces[2].State = "no-carrier" }, "warn port-down n3", "eth1, a member of bond0, has no carrier"},
		"second network":    {func(h *results.Host) { h.Interfaces[3].State = "down" }, "warn port-down n3", "eno1 is down"},
		"slow port":         {func(h *results.Host) { h.RDMAPorts[0].SpeedMbit = 50000 }, "fail port-slow n3", "50 Gbit/s"},
		"slow Ethernet":     {func(h *results.Host) { h.Interfaces[0].SpeedMbit = 20000 }, "fail port-slow n3", "bond0 runs at 20 Gbit/s"},
		"slow side network": {func(h *results.Host) { h.Interfaces[3].SpeedMbit = 100 }, "warn port-slow n3", "eno1 runs at 100 Mbit/s"},
		"an older model": {func(h *results.Host) {
			h.RDMAPorts[0].Model, h.RDMAPorts[0].SpeedMbit, h.RDMAPorts[0].Firmware = "CX5", 100000, "16.35"
		}, "", ""},
		"MTU":            {func(h *results.Host) { h.Interfaces[3].MTU = 9000 }, "warn mtu-differs n3", "10.9.0.0/16 is 9000 on n3. It is 1500 on n[1-2,4-5]"},
		"PCIe limits":    {func(h *results.Host) { h.RDMAPorts[0].PCI.SpeedGT = 2.5 }, "warn pcie-degraded n3", "at most 32 Gbit/s"},
		"PCIe suffices":  {func(h *results.Host) { h.RDMAPorts[0].PCI.MaxSpeedGT = 32 }, "info pcie-degraded n3", "still exceeds"},
		"kernel only":    {func(h *results.Host) { h.Kernel, h.Interfaces[1].DriverVersion = "4.18", "4.18" }, "warn kernel-differs n3", ""},
		"driver":         {func(h *results.Host) { h.Interfaces[1].DriverVersion = "1.13.7" }, "warn driver-differs n3", "ice 1.13.7"},
		"firmware":       {func(h *results.Host) { h.Interfaces[1].Firmware = "3.00" }, "warn firmware-differs n3", "3.00 on n3"},
		"memlock":        {func(h *results.Host) { h.Setup.Memlock.Soft = new(int64(64 << 10)) }, "fail memlock-low n3", "64 KiB"},
		"memlock of 0":   {func(h *results.Host) { h.Setup.Memlock.Soft = new(int64(0)) }, "fail memlock-low n3", "0 B"},
		"memlock, 1 GiB": {func(h *results.Host) { h.Setup.Memlock.Soft = new(int64(1 << 30)) }, "warn memlock-low n3", "1 GiB"},
		"open files":     {func(h *results.Host) { *h.Setup.OpenFiles.Soft = 256 }, "warn open-files-low n3", ""},
		"/dev/shm full":  {func(h *results.Host) { h.Setup.SharedMemory.Free = 4096 }, "fail shm-small n3", "4 KiB free, of 128 GiB"},
		"clock":          {func(h *results.Host) { h.Setup.Clock.Offset -= 2 * time.Second }, "warn clock-offset n3", "behind"},
		"clock, far":     {func(h *results.Host) { h.Setup.Clock.Offset += time.Hour }, "fail clock-offset n3", "ahead of"},
		"clock, in doubt": {func(h *results.Host) {
			h.Setup.Clock.Offset, h.Setup.Clock.Uncertainty = time.Hour+time.Second, time.Second
		}, "", ""},
		"MPI version": {func(h *results.Host) { h.Setup.MPIVersion, h.Setup.MPI.Digest = "Open MPI 4.1.4", "ff" }, "fail mpi-differs n3", "4.1.4"},
		"runtime":     {func(h *results.Host) { h.Setup.Program.Runtimes[0].Problem = "is not installed" }, "fail runtime-missing n3", "mono is not installed"},
		"old runtime": {func(h *results.Host) { h.Setup.Program.Runtimes[0].Digest = "ff" }, "warn runtime-differs n3", ""},
		"another image": {func(h *results.Host) {
			h.Setup.Program.Libraries[0].Digest, h.Setup.Program.Libraries[1].Digest = "ff", "ff"
		}, "warn library-differs n3", "The same hosts differ in libm.so.6"},
		"no ldd": {func(h *results.Host) { h.Setup.Program.Unchecked = "no ldd" }, "warn program-unchecked n3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(5)
			c.plant(&r.Hosts[2])
			if got, messages := verdict(t, r); got != c.want || !strings.Contains(messages, c.message) {
				t.Errorf("got %q, want %q with %q:\n%s", got, c.want, c.message, messages)
			}
		})
	}
}

func TestFaultsOfTheWholeCluster(t *testing.T) {
	for name, c := range map[string]struct {
		hosts int
		plant func(i int, h *results.Host)
		want  string
	}{
		"two hosts cannot tell who is odd": {2, func(i int, h *results.Host) { h.Kernel += fmt.Sprint(i) }, "warn kernel-differs n[1-2]"},
		"the slower of two":                {2, func(i int, h *results.Host) { h.RDMAPorts[0].SpeedMbit >>= i }, "warn port-slow n2"},
		"two hosts cannot connect":         {2, func(_ int, h *results.Host) { block(h, "n2") }, "fail unreachable n[1-2]"},
		"one of many is cut off":           {300, func(_ int, h *results.Host) { block(h, "n77") }, "fail unreachable n77"},
		"no subnet manager":                {3, func(_ int, h *results.Host) { h.RDMAPorts[0].State = "init" }, "warn port-down n[1,3]; warn port-down n2"},
		"a name that nobody knows": {5, func(_ int, h *results.Host) {
			h.Setup.Lookups[slices.IndexFunc(h.Setup.Lookups, func(l results.Lookup) bool { return l.Name == "n2" })].Addresses = nil
		}, "warn name-unresolved n2"},
		"sockets for every rank": {20, func(_ int, h *results.Host) {
			h.RDMAPorts, h.Setup.Memlock.Soft = nil, new(int64(65536))
		}, "warn open-files-low n[1-20]"},
		"no MPI":        {3, func(_ int, h *results.Host) { h.Setup.MPI.Problem = "found none" }, "info mpi-missing n[1-3]"},
		"no such MPI":   {3, func(_ int, h *results.Host) { h.Setup.MPI = &results.File{Name: "/x", Problem: "cannot open"} }, "fail mpi-missing n[1-3]"},
		"nothing known": {3, func(_ int, h *results.Host) { *h = results.Host{Name: h.Name, Setup: &results.Setup{}} }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := healthy(c.hosts)
			for i := range r.Hosts {
				c.plant(i, &r.Hosts[i])
			}
			if got, messages := verdict(t, r); got != c.want {
				t.Errorf("got %q, want %q:\n%s", got, c.want, messages)
			}
		})
	}
}

func TestPools(t *testing.T) {
	for want, change := range map[string]func(*results.BatchPool){
		"":                         func(p *results.BatchPool) { p.Subnet, p.Ranges = "mpi", []string{"10.0.0.0/24"} },
		"fail azure-internode-off": func(p *results.BatchPool) { p.InterNode = new(false) },
		"fail azure-task-slots":    func(p *results.BatchPool) { p.TaskSlots = 2 },
		"warn azure-no-rdma":       func(p *results.BatchPool) { p.VMSize = "Standard_D4s_v5" },
		"warn docker-subnet":       func(p *results.BatchPool) { p.Ranges = []string{"172.16.0.0/12"} },
		"info azure-windows":       func(p *results.BatchPool) { p.Windows = true },
		"info azure-unchecked":     func(p *results.BatchPool) { p.Subnet, p.InterNode = "mpi", nil },
	} {
		pool := results.BatchPool{VMSize: "Standard_HB120rs_v3", InterNode: new(true), TaskSlots: 1}
		change(&pool)
		if got, _ := verdict(t, &results.Result{Kind: results.KindDoctor, Doctor: &results.Doctor{Pools: []results.BatchPool{pool}}}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSizesWithRDMA(t *testing.T) {
	for size, want := range map[string]bool{
		"Standard_HB120rs_v3": true, "HB120-16rs_v3": true, "STANDARD_ND96ISR_H100_V5": true, "standard_h16mr": true, "Standard_A8": true, "a9": true,
		"Standard_ND96is_H100_v5": false, "Standard_A8_v2": false, "Standard_A8m_v2": false, "Standard_H16_Promo": false, "Standard_A10": false,
	} {
		if has, known := sizeHasRDMA(size); has != want || !known {
			t.Errorf("%s: has %v, known %v", size, has, known)
		}
	}
}

// The file was saved by a doctor of format version 1, in a cluster with planted faults.
func TestASavedResultIsJudgedAgain(t *testing.T) {
	got, _ := verdict(t, lab.Saved(t, "testdata/v1.json"))
	if diff := cmp.Diff("fail unreachable n4; fail program-missing n1; warn mtu-differs n3; warn shm-small n2", got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkJudge(b *testing.B) {
	for _, hosts := range []int{256, 4096} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			r := healthy(hosts)
			for b.Loop() {
				Judge(r)
			}
		})
	}
}

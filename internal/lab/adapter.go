package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	// AdapterDevice is the name of the stand-in adapter.
	AdapterDevice = "standin0"
	// AdapterPort is the folder of its port, on a host that has it.
	AdapterPort = "/sys/class/infiniband/" + AdapterDevice + "/ports/1"

	adapterVariable = "ADAPTER_FOLDER"
)

// Adapter describes the stand-in RDMA adapter in the folder beside this file. It shows how mpibench meets a
// driver's limits, and is no measure of speed.
type Adapter struct {
	// Driver and Rate are as sysfs gives them.
	Driver, Rate string
	Ethernet     bool
	// Settings are KEY=VALUE words, which adapter/adapter.h lists. A later word replaces an earlier one.
	Settings string
	// Counters are the files of the port's hw_counters. Each starts at 0.
	Counters []string
	// OnClose is a script that runs in AdapterPort whenever a rank closes the device, to move counters.
	OnClose string
}

const rate10, rate100 = "10 Gb/sec (1X QDR)", "100 Gb/sec (4X EDR)"

// Adapters has a profile for each kind of adapter. The limits are those of Linux 6.12's drivers and of rdma-core.
var Adapters = map[string]Adapter{
	"ndr":  {Driver: "mlx5_core", Rate: "400 Gb/sec (4X NDR)", Settings: "gbit=392"},
	"qdr":  {Driver: "mlx4_core", Rate: "40 Gb/sec (4X QDR)", Settings: "gbit=31.6"},
	"hfi1": {Driver: "hfi1", Rate: rate100, Settings: "inline_granted=0 reads_late=1 max_message=2147483648"},

	"roce":         {Driver: "mlx5_core", Ethernet: true, Rate: rate10, Settings: "gbit=9.7"},
	"roce-dropped": {Driver: "mlx5_core", Ethernet: true, Rate: rate100, Settings: "dropped=1"},
	"relaxed-only": {Driver: "mlx5_core", Ethernet: true, Rate: rate100, Settings: "relaxed_only=1"},
	"bnxt":         {Driver: "bnxt_en", Ethernet: true, Rate: rate10, Settings: "gbit=9.7 inline_refused=96"},
	"irdma":        {Driver: "ice", Ethernet: true, Rate: rate10, Settings: "gbit=9.7 inline_refused=101 atomics=0"},
	"hns":          {Driver: "hns3", Ethernet: true, Rate: rate100, Settings: "inline_granted=32"},
	"mana":         {Driver: "mana", Ethernet: true, Rate: rate100, Settings: "reads_late=1 max_message=0 atomics=0"},
}

// With returns the adapter with more settings.
func (a Adapter) With(settings string) Adapter {
	a.Settings += " " + settings
	return a
}

// AdapterFolder holds a built stand-in, and all that the processes that use it share.
type AdapterFolder string

// Build compiles the stand-in into an empty folder.
func (a Adapter) Build(folder string) (AdapterFolder, error) {
	sources, _ := filepath.Glob(Source("internal/lab/adapter/*.c")) // the pattern is valid
	args := []string{"-O1", "-Wall", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic", "-o", folder + "/libibverbs.so.1"}
	if output, err := exec.Command("cc", append(args, sources...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the stand-in adapter: %w\n%s", err, output)
	}
	if a.Ethernet {
		a = a.With("ethernet=1")
	}
	err := os.WriteFile(folder+"/settings", []byte(a.Settings), 0o644)
	if a.OnClose != "" {
		script := "#!/bin/bash -e\ncd " + AdapterPort + "\n" + a.OnClose + "\n"
		err = errors.Join(err, os.WriteFile(folder+"/on-close", []byte(script), 0o755))
	}
	return AdapterFolder(folder), err
}

func (a Adapter) build(t *testing.T) AdapterFolder {
	t.Helper()
	Need(t, "cc")
	if _, err := os.Stat("/usr/include/infiniband/verbs.h"); err != nil {
		Missing(t, "libibverbs-dev")
	}
	folder, err := a.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// Environment makes a process load the stand-in in place of libibverbs. It adds nothing to sysfs.
func (f AdapterFolder) Environment() []string {
	return []string{"LD_LIBRARY_PATH=" + string(f), adapterVariable + "=" + string(f)}
}

// Preloading is Environment for a program that is linked to libibverbs, and needs the rest of it.
func (f AdapterFolder) Preloading() []string {
	return []string{"LD_PRELOAD=" + string(f) + "/libibverbs.so.1", adapterVariable + "=" + string(f)}
}

// Log returns a line for each registration, and for each step in the life of each queue pair.
func (f AdapterFolder) Log() string {
	text, _ := os.ReadFile(string(f) + "/log") // it is absent until something is logged
	return string(text)
}

// SetOn changes one host's settings, for the ranks that start from now on.
func (f AdapterFolder) SetOn(t testing.TB, host, settings string) {
	t.Helper()
	if err := os.WriteFile(string(f)+"/settings."+host, []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
}

// OnAdapter runs the calling test again in a process whose libibverbs is the stand-in, and is true only there.
// It needs no root, and suits a test that opens AdapterDevice itself.
func OnAdapter(t *testing.T, a Adapter) (AdapterFolder, bool) {
	t.Helper()
	if folder := os.Getenv(adapterVariable); folder != "" {
		return AdapterFolder(folder), true
	}
	args := again(t)
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append(os.Environ(), a.build(t).Environment()...)
	relay(t, "the process with the stand-in adapter", cmd)
	return "", false
}

// GiveAdapters gives hosts of a cluster the stand-in, where InCluster is true. A host can be given only one.
func GiveAdapters(t *testing.T, a Adapter, hosts ...string) AdapterFolder {
	t.Helper()
	folder, layer := a.build(t), "InfiniBand"
	if a.Ethernet {
		layer = "Ethernet"
	}
	for _, host := range hosts {
		On(t, host, fmt.Sprintf("bash %q %q %s %s %q %s %s", Source("internal/lab/adapter/install"), folder, a.Driver,
			layer, a.Rate, strings.TrimPrefix(host, "n"), strings.Join(a.Counters, " ")))
	}
	return folder
}

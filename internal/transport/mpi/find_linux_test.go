package mpi

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

// debian returns Debian's two libraries, in an environment that names no other.
func debian(t *testing.T) (openMPILibrary, mpichLibrary string) {
	t.Helper()
	lab.Need(t, "mpirun.openmpi", "mpirun.mpich")
	for _, name := range append([]string{"LD_LIBRARY_PATH"}, rootVariables...) {
		t.Setenv(name, "")
	}
	t.Setenv("PATH", "/usr/bin")
	return find(t, "mpirun.openmpi", ""), find(t, "mpirun.mpich", "")
}

func find(t *testing.T, launcher, override string) string {
	t.Helper()
	library, err := Find(launcher, override)
	if err != nil {
		t.Fatal(err)
	}
	return library
}

// install makes an installation with a launcher, and a link to a real library under another name.
func install(t *testing.T, program, name, library string) (root string) {
	t.Helper()
	root = t.TempDir()
	for _, err := range []error{
		os.MkdirAll(filepath.Join(root, "bin"), 0o755),
		os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755),
		os.WriteFile(filepath.Join(root, "bin", program), nil, 0o755),
		os.Symlink(library, filepath.Join(root, name)),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFindTakesTheLaunchersOwnLibrary(t *testing.T) {
	open, ch := debian(t)
	if filepath.Base(open) != "libmpi.so.40" || filepath.Base(ch) != "libmpich.so.12" {
		t.Fatalf("Debian's launchers gave %s and %s", open, ch)
	}
	if a, b := SlurmPlugin(open), SlurmPlugin(ch); a != "pmix" || b != "pmi2" {
		t.Errorf("plugins %q and %q", a, b)
	}
	intel, module := install(t, "mpirun", "lib/release/libmpi.so.12", ch), install(t, "orterun", "lib64/libmpi.so.40", open)
	check := func(what, launcher, override, want string) {
		t.Helper()
		if got := find(t, launcher, override); got != want {
			t.Errorf("%s: got %s, want %s", what, got, want)
		}
	}
	check("a name", "mpirun.openmpi", "libmpich.so.12", ch)
	check("a folder", "mpirun.mpich", module, module+"/lib64/libmpi.so.40")

	t.Setenv("PMI_RANK", "0")
	check("within srun --mpi=pmi2", "", "", ch)
	t.Setenv("PMIX_RANK", "0")
	check("within srun --mpi=pmix", "", "", open)

	t.Setenv("PATH", intel+"/bin:/usr/bin")
	check("a script on PATH", "mpirun", "", intel+"/lib/release/libmpi.so.12")
	check("srun, with an mpirun on PATH", "srun", "", intel+"/lib/release/libmpi.so.12")
	t.Setenv("LD_LIBRARY_PATH", "/no/such:"+module+"/lib64")
	check("srun, with a module", "srun", "", module+"/lib64/libmpi.so.40")
	check("another launcher's module", "mpirun.openmpi", "", open)
	t.Setenv("MPI_LOCALRANKID", "0")
	check("a hidden MPICH launcher, and Open MPI's module", "", "", ch)
}

func TestFindTakesTheStandardABIWhereThereIsNoOther(t *testing.T) {
	m := lab.StandardABI(t)
	if got := find(t, m.Launcher, ""); filepath.Base(got) != "libmpi.so.12" {
		t.Errorf("an installation with both gave %s", got)
	}
	root := install(t, "mpiexec.hydra", "lib/libmpi_abi.so.1", m.Library)
	if got := find(t, root+"/bin/mpiexec.hydra", ""); got != root+"/lib/libmpi_abi.so.1" {
		t.Errorf("an installation with only the standard ABI gave %s", got)
	}
}

func TestFindExplainsAWrongOverride(t *testing.T) {
	folder := t.TempDir()
	pipe := filepath.Join(folder, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for override, want := range map[string]string{
		"libnone.so": "no such file", folder: "no MPI library in", pipe: "not a shared library",
		"find.go": "not a shared library", "/bin/sh": "not an MPI library",
	} {
		if _, err := Find("", override); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--mpi-library") {
			t.Errorf("%s gave %v, want %q and the fix", override, err, want)
		}
	}
}

func TestOnlyTuningVariablesAreRecorded(t *testing.T) {
	want := map[string]string{"OMPI_MCA_btl": "self,tcp", "UCX_IB_PKEY": "0x8001", "FI_PROVIDER": "a=b", "I_MPI_PIN": ""}
	environment := strings.Fields(`HOME=/root AWS_SECRET_ACCESS_KEY=x OMPI_COMM_WORLD_RANK=1 FI_OPX_UUID=x FI_CXI_AUTH_KEY=x FINAL=x
		OMPI_MCA_orte_precondition_transports=x OMPI_MCA_ess_base_jobid=1 I_MPI_HYDRA_UUID=x MPIR_CVAR_CH3_INTERFACE_HOSTNAME=n1`)
	for name, value := range want {
		environment = append(environment, name+"="+value)
	}
	if got := variables(environment); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// The library stands in for Cray MPICH: it has MPICH's interface, and needs libpmi.so.0.
func TestCrayMPICHLeavesThePluginToTheSite(t *testing.T) {
	lab.Need(t, "cc")
	cmd := exec.Command("sh", "-ec", `echo 'int PMI_Init;' | cc -shared -fPIC -xc - -o libpmi.so.0
		echo 'int MPIR_Dup_fn;' | cc -shared -fPIC -xc - -xnone -Wl,--no-as-needed libpmi.so.0 -o libmpi_cray.so.12`)
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if plugin := SlurmPlugin(find(t, "srun", cmd.Dir)); plugin != "" {
		t.Errorf("it would get --mpi=%s", plugin)
	}
}

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
)

func testWineFaults(t *testing.T) {
	for name, c := range map[string]struct {
		path, victim, signal string
		says                 []string
	}{
		"rank killed on shm": {"shm", "worker 1", "KILL", []string{"rank 1 on n3 exited or was killed"}},
		"rank killed on tcp": {"tcp", "worker 1", "KILL", []string{"rank 1 on n3 exited or was killed"}},
		"rank frozen":        {"shm", "worker 1", "STOP", []string{"rank 1 on n3 is frozen"}},
		// One of its ranks is frozen first, so that only the job object can end them.
		"agent killed": {"shm", "agent", "KILL", []string{"n3"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			p := wineStart(t, dir, strings.Fields("mpibench.exe run --probe latency --sizes 1:400:+1 --repeats 1 "+
				"--budget 200s --timeout 4s --wait block --out out --path "+c.path)...)
			awaitPoint(t, dir, "out")
			if c.victim == "agent" {
				lab.On(t, "n3", "kill -STOP "+winePIDs(t, "worker 0"))
			}
			lab.On(t, "n3", "kill -"+c.signal+" "+winePIDs(t, c.victim))
			p.wait().want(t, 2, c.says...)
			await(t, "every rank to end", func() bool { return winePIDs(t, "worker [01]") == "" })
		})
	}
}

// winePIDs returns Linux's numbers for the live copies of mpibench.exe on n3 whose arguments match a pattern.
func winePIDs(t *testing.T, pattern string) string {
	t.Helper()
	return lab.On(t, "n3", `ps -e -o pid=,args= | awk '/mpibench[.]exe `+pattern+` *$/ { printf "%s ", $1 }'`)
}

func (w wineLab) testLaunchers(t *testing.T) {
	const brief = clusterBrief + " --wait block --path tcp"
	standIn := winePath(w.programs, "mpiexec.exe")
	t.Run("through mpiexec", func(t *testing.T) {
		wineRun(t, t.TempDir(), brief, "--hosts", "n3", "--launcher", standIn).want(t, 0, "2 ranks on n3")
	})
	t.Run("under mpiexec", func(t *testing.T) {
		wineStart(t, t.TempDir(), append([]string{standIn, "-n", "3"}, strings.Fields("mpibench.exe "+brief)...)...).
			wait().want(t, 0, "3 ranks on n3")
	})
	t.Run("in an Azure Batch task", func(t *testing.T) {
		line := "set PATH=" + winePath(w.programs) + ";%PATH%& set AZ_BATCH_HOST_LIST=198.18.0.3,198.18.0.4& " +
			`C:\windows\mpibench.exe ` + brief
		wineStart(t, t.TempDir(), "cmd", "/c", line).wait().
			want(t, 0, `machinefile: "198.18.0.3 1\n198.18.0.4 1\n"`)
	})
	// Microsoft's own mpiexec accepts the command line, and then fails in Wine's RPC.
	t.Run("through Microsoft's mpiexec", func(t *testing.T) {
		wineRun(t, t.TempDir(), clusterBrief+" --hosts n3,n4 --launcher mpiexec").
			want(t, 2, "mpiexec.exe ended", "CreateRpcBinding")
	})
	t.Run("through a remote shell", func(t *testing.T) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "rsh.bat"), []byte("@%2 %3 %4\r\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		wineRun(t, dir, brief+" --hosts n3 --launcher ssh --remote-shell", winePath(dir, "rsh.bat")).
			want(t, 0, "2 ranks on n3")
	})
}

func (w wineLab) testDoctor(t *testing.T) {
	t.Run("hosts", func(t *testing.T) {
		const doctor = "doctor --hosts n[1-4] --timeout 30s"
		mpibench(t, t.TempDir(), strings.Fields(doctor)...).want(t, 0, "12 of 12 connections made",
			"n[3-4]: Microsoft MPI 10.1.", "On n[3-4], mpiexec cannot start ranks from another host",
			"MS-MPI's launch service is not installed", "MPI cannot span Linux and Windows")

		lab.On(t, "n4", `nft 'add table ip wall; add chain ip wall in { type filter hook input priority 0; };`+
			`add rule ip wall in tcp dport != 22 tcp flags == syn reject with tcp reset'`)
		defer lab.On(t, "n4", "nft delete table ip wall")
		mpibench(t, t.TempDir(), strings.Fields(doctor)...).
			want(t, 1, "n4 connects to its peers, but none can connect to it", "Windows Firewall needs an inbound rule")
	})
	t.Run("an MPI.NET program", func(t *testing.T) {
		dir, fixtures := t.TempDir(), lab.Source("internal/collect/setup/program/testdata")
		examine := func(script string) outcome {
			lab.On(t, "n3", "cd "+dir+"; fixtures="+fixtures+"; windows="+lab.DriveC+"/windows; "+script)
			return wineRun(t, dir, "doctor --local --program", winePath(dir, "Solver.exe"))
		}
		examine("cp $fixtures/Solver.exe .").want(t, 1, "the .NET Framework 4 is not installed")
		// Any file will do for the framework's own, which are only looked for.
		examine("f=$windows/Microsoft.NET/Framework64/v4.0.30319; mkdir -p $f; touch $f/{clr,mscorlib,System}.dll").
			want(t, 1, "MPI.dll is neither beside the program nor in the runtime")
		examine("cp $fixtures/MPI.dll .; mv $windows/system32/msmpi.dll $windows/away").
			want(t, 1, "msmpi.dll is not found, and MPI.dll calls it")
		examine("mv $windows/away $windows/system32/msmpi.dll").want(t, 0, "(.NET), and 3 files that it needs")
	})
	t.Run("a native program", func(t *testing.T) {
		wineRun(t, t.TempDir(), "doctor --local --program mpibench").want(t, 0, "mpibench (native), and 1 file")
	})
}

package stage

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAWindowsBuildRunsWhatALinuxHostHasInstalled(t *testing.T) {
	b, folder := &Binary{system: "Windows amd64"}, t.TempDir()
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
	start := func() string {
		sh := exec.CommandContext(t.Context(), "sh")
		sh.Stdin = strings.NewReader(b.StartScript([]string{"agent"}, []string{"A=b c"}))
		output, _ := sh.Output() // what it said tells
		return strings.TrimSpace(string(output))
	}
	err := b.Fits(strings.Fields(start())[1:])
	if err == nil || !strings.Contains(err.Error(), "it runs Linux") || !strings.Contains(err.Error(), "on its PATH") {
		t.Errorf("a host without the program gave %v", err)
	}
	if err := os.WriteFile(filepath.Join(folder, programName()), []byte("#!/bin/sh\necho $1 $A"), 0o755); err != nil {
		t.Fatal(err)
	}
	if got := start(); got != "agent b c" {
		t.Errorf("the installed program printed %q", got)
	}
}

func TestAShOnWindowsGetsNoLinuxBinary(t *testing.T) {
	for _, system := range []string{"MINGW64_NT-10.0-20348 x86_64", "CYGWIN_NT-10.0 x86_64", "MSYS_NT-10.0 x86_64"} {
		err := (&Binary{system: "Linux x86_64"}).Fits(strings.Fields("lacking 0 - " + system))
		if err == nil || !strings.Contains(err.Error(), "needs the Windows build") {
			t.Errorf("%s gave %v", system, err)
		}
	}
}

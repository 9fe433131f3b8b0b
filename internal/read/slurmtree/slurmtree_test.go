package slurmtree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func read(t *testing.T, text string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range map[string]string{"topology.conf": text, "rack.conf": "SwitchName=s1 Nodes=n[3-4]"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	switches, err := Read(filepath.Join(folder, "topology.conf"))
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(switches)
}

func TestEachWayToWriteATree(t *testing.T) {
	const want = "[{s0 [n1 n2] []} {s1 [n3 n4] []} {top [] [s0 s1]}]"
	for _, text := range []string{
		"SwitchName=s0 Nodes=n[1-2]\nSwitchName=s1 Nodes=n3,n4\nSwitchName=top Switches=s[0-1]\n",
		"# racks\r\n\r\nswitchname = s0 NODES=n1,\\\r\n  n2 # two\r\nInclude rack.conf\r\nSwitchName=top LinkSpeed=9 Switches=\"s0,s1\"",
		"Our racks\nSwitchName=s0 Nodes=n1, n2\ninclude rack.conf\nSwitchName=top Switches=s0,s1",
		"SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[3-4] Switches=(null)\n" +
			"SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=s[0-1]",
	} {
		if got := read(t, text); got != want {
			t.Errorf("got %s from:\n%s", got, text)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"BlockName=b1 Nodes=n[1-4]\nBlockSizes=4":         "no SwitchName line",
		"\nSwitchName=s0 Nodes=n[1-":                      "line 2",
		"SwitchName=s0 Node=n1":                           "neither Nodes nor Switches",
		"Switch=s0 Nodes=n1":                              "has no SwitchName",
		"SwitchName=s0 Nodes=n1\nSwitchName=s0 Nodes=n2 ": "listed twice",
		"Include topology.conf":                           "includes itself",
	} {
		if got := read(t, text); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package batchpool

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/mpibench/mpibench/results"
)

func readText(t *testing.T, text string) ([]results.BatchPool, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pool.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestForms(t *testing.T) {
	show := fixture(t, "show.json")
	shown := results.BatchPool{Name: "mpi", VMSize: "standard_hb120rs_v3", InterNode: new(true), TaskSlots: 1, Subnet: "compute"}
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(show, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		text string
		want []results.BatchPool
	}{
		"pool show":                {show, []results.BatchPool{shown}},
		"redirected by PowerShell": {fromPowerShell, []results.BatchPool{shown}},
		"pool list":                {"[" + show + "," + show + "]", []results.BatchPool{shown, shown}},
		"defaults":                 {`{"id": "p", "vmSize": "A9"}`, []results.BatchPool{{Name: "p", VMSize: "A9", InterNode: new(false), TaskSlots: 1}}},
		"old names, in another case": {
			`{"Id": "p", "VMSize": "A9", "MaxTasksPerNode": 4, "EnableInterNodeCommunication": "True", "cloudServiceConfiguration": {"osFamily": "5"}}`,
			[]results.BatchPool{{Name: "p", VMSize: "A9", InterNode: new(true), TaskSlots: 4, Windows: true}}},
		"ARM resource": {
			`{"name": "p", "properties": {"vmSize": "A9", "interNodeCommunication": "Disabled", "taskSlotsPerNode": 2}}`,
			[]results.BatchPool{{Name: "p", VMSize: "A9", InterNode: new(false), TaskSlots: 2}}},
		"template": {fixture(t, "template.json"), []results.BatchPool{
			{Name: "account/mpi", VMSize: "Standard_H16r", InterNode: new(true), Windows: true, Subnet: "compute", Ranges: []string{"172.17.4.0/24"}}}},
		"variables in a circle": {
			`{"variables": {"a": "[variables('a')]"}, "pool": {"id": "p", "vmSize": "[variables('a')]", "interNodeCommunication": "[variables('a')]"}}`,
			[]results.BatchPool{{Name: "p", TaskSlots: 1}}},
	} {
		got, err := readText(t, c.text)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "line 1: not valid JSON",
		"/* a\nb */ {\n\"id\": mpi}":   "line 3: not valid JSON",
		`{"id": "job", "poolInfo": 1}`: "holds no Batch pool",
		`{"id": "p", "vmSize": "A9", "taskSlotsPerNode": 0}`:           `taskSlotsPerNode is "0"`,
		`{"id": "p", "vmSize": "A9", "interNodeCommunication": "yes"}`: `is "yes"`,
		strings.Repeat(" ", maxFileBytes+1):                            "larger than 16 MiB",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "pool.json") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamageGivesAPoolOrAnError(t *testing.T) {
	random, text := rand.New(rand.NewPCG(5, 6)), fixture(t, "template.json")
	for range 200 {
		from := random.IntN(len(text))
		damaged := text[:from] + text[min(from+random.IntN(40), len(text)):]
		if pools, err := readText(t, damaged); (err == nil) != (len(pools) == 1) {
			t.Fatalf("%v and %v from:\n%s", pools, err, damaged)
		}
	}
}

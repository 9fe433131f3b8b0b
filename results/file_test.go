package results

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The files in testdata were saved by real commands. They are never edited: every release must open them whole.
func TestEverySavedVersionOpensWhole(t *testing.T) {
	paths, _ := filepath.Glob("testdata/v*.json")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		saved, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Read(bytes.NewReader(saved))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var again bytes.Buffer
		var want, got map[string]any
		if r.Write(&again) != nil || json.Unmarshal(saved, &want) != nil || json.Unmarshal(again.Bytes(), &got) != nil {
			t.Fatalf("%s cannot be written again", path)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s lost something:\n%s", path, diff)
		}
	}
}

func TestReadSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		`{"format_version": 1, "kind": "run", "poi`:                           "cut off",
		`{"format_version": 2, "kind": "run", "points": 7}`:                   "use a newer mpibench",
		`{"format_version": 1, "kind": "comparison"}`:                         "holds no measurements",
		`{"format_version": 1, "kind": "run",}`:                               "not valid JSON",
		`{"name": "package.json"}`:                                            "not an mpibench result",
		`{"format_version": 1, "kind": "profile"}`:                            "advise --profile",
		"{\"format_version\": 1,\n\"kind\": run}\n":                           "line 2",
		`{"format_version": 1, "kind": "run", "points": [{"size_bytes": 8}]}`: "point 1",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := Read(strings.NewReader("\ufeff{\r\n\"format_version\": 1,\r\n\"kind\": \"run\"}\r\n\r\n")); err != nil {
		t.Errorf("a file saved on Windows gave %v", err)
	}
}

package profile

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These files were saved by real commands, and have every field between them.
// They are never edited: every release must open them whole.
func TestEverySavedVersionOpensWhole(t *testing.T) {
	for _, path := range []string{"testdata/v1-incomplete.json", "../workload/testdata/profile-v1.json"} {
		saved, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		p, err := Parse(saved)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var again bytes.Buffer
		var want, got map[string]any
		if p.Write(&again) != nil || json.Unmarshal(saved, &want) != nil || json.Unmarshal(again.Bytes(), &got) != nil {
			t.Fatalf("%s cannot be written again", path)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s lost something:\n%s", path, diff)
		}
	}
}

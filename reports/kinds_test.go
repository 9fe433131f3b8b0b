package reports

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/lab"
	"github.com/mpibench/mpibench/results"
)

func TestEveryKindOfResultHasEveryFormat(t *testing.T) {
	for _, path := range []string{
		"results/testdata/v1-run.json", "results/testdata/v1-import.json",
		"results/testdata/v1-check.json", "internal/judge/setup/testdata/v1.json",
	} {
		r := lab.Saved(t, lab.Source(path))
		judged := r.Kind == results.KindCheck || r.Kind == results.KindDoctor
		for _, format := range Formats() {
			var out strings.Builder
			err := Write(&out, format, r)
			if refused := judged && format == "osu"; (err != nil) != refused || !refused && out.Len() == 0 {
				t.Errorf("%s as %s: %d bytes, %v", r.Kind, format, out.Len(), err)
			}
			if format == "json" && strings.Contains(out.String(), `"findings"`) != judged {
				t.Errorf("the JSON of %s is %.200s", r.Kind, out.String())
			}
		}
		if !judged {
			continue
		}
		folder := t.TempDir()
		if err := Save(folder, r); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(folder, "report.html")); err != nil {
			t.Error(err)
		}
	}
}

package benchlog

import (
	"bytes"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// FuzzParsers draws no report, so it searches far faster than the command's FuzzImport.
func FuzzParsers(f *testing.F) {
	for _, path := range fixtures() {
		f.Add([]byte(readText(f, path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkImport(t, string(textfile.Clean(data))) })
}

// checkImport checks that whatever is imported can be saved and read again, with one figure for each series and size.
func checkImport(t *testing.T, text string) {
	t.Helper()
	result, err := importText(t, Options{}, "log", text)
	if err != nil {
		return
	}
	var saved bytes.Buffer
	if err := result.Write(&saved); err != nil {
		t.Fatalf("%v, for:\n%s", err, text)
	}
	result, err = results.Read(&saved)
	if err != nil {
		t.Fatalf("%v, for:\n%s", err, text)
	}
	for _, c := range result.Curves() {
		for i, p := range c.Points {
			if figure, ok := p.Figure(); !ok || figure.Value <= 0 || i > 0 && c.Points[i-1].Size == p.Size {
				t.Fatalf("a point has no figure, or is there twice: %+v, for:\n%s", p, text)
			}
		}
	}
}

func TestMixedAndDamagedLogs(t *testing.T) {
	var logs [][]string
	for _, path := range fixtures() {
		logs = append(logs, strings.SplitAfter(readText(t, path), "\n"))
	}
	random := rand.New(rand.NewPCG(1, 2))
	scraps := []string{"", "", " ", ",", "|", "\t", "\n", "0", "-", "#", `"`, "{", "99999999999999"}
	for range 2000 {
		var text strings.Builder
		for range 1 + random.IntN(3) {
			log := logs[random.IntN(len(logs))]
			from := random.IntN(2) * random.IntN(len(log))
			for _, line := range log[from:min(from+random.IntN(60), len(log))] {
				if at := random.IntN(len(line) + 1); random.IntN(8) == 0 {
					line = line[:at] + scraps[random.IntN(len(scraps))] + line[min(at+random.IntN(12), len(line)):]
				}
				text.WriteString(line)
			}
		}
		checkImport(t, text.String())
	}
}

func fixtures() []string {
	paths, _ := filepath.Glob("testdata/*.*")
	cases, _ := filepath.Glob("testdata/cases/*")
	return append(paths, cases...)
}

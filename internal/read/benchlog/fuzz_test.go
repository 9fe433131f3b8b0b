package benchlog

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// FuzzParsers checks that whatever is imported can be saved and read again.
// It draws no report, so it searches far faster than the command's FuzzImport.
func FuzzParsers(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		f.Add([]byte(readText(f, path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result, err := importText(t, Options{}, "log", string(textfile.Clean(data)))
		if err != nil {
			return
		}
		var saved bytes.Buffer
		if err := result.Write(&saved); err != nil {
			t.Fatal(err)
		}
		result, err = results.Read(&saved)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range result.Points {
			if figure, ok := p.Figure(); !ok || figure.Value <= 0 {
				t.Errorf("a point has no figure: %+v", p)
			}
		}
	})
}

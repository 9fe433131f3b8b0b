package benchlog

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

func readText(t testing.TB, path string) string {
	t.Helper()
	text, err := textfile.Read(path, MaxFileBytes)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustImport(t testing.TB, options Options, file, text string) *results.Result {
	t.Helper()
	result, err := importText(t, options, file, text)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func importText(t testing.TB, options Options, file, text string) (*results.Result, error) {
	im := New(options)
	if err := im.Import(t.Context(), file, text); err != nil {
		return nil, err
	}
	return im.Result(), im.Err()
}

func prefixed(prefix func(line int) string) func(string) string {
	return func(text string) string {
		var b strings.Builder
		for i, line := range strings.SplitAfter(text, "\n") {
			if line != "" {
				b.WriteString(prefix(i) + line)
			}
		}
		return b.String()
	}
}

func fixed(prefix string) func(string) string { return prefixed(func(int) string { return prefix }) }

var variants = map[string]func(string) string{
	"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"byte-order mark": func(s string) string { return "\ufeff" + s },
	"UTF-16": func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	},
	"blank lines":       func(s string) string { return strings.ReplaceAll(s, "\n", " \n\n") },
	"no last line feed": func(s string) string { return strings.TrimRight(s, " \n") },
	"indented":          fixed("    "),
	"quoted in a mail":  fixed("> "),
	"coloured":          fixed("\x1b[0;32m"),
	"Hydra":             fixed("[0] "),
	"Open MPI 4":        fixed("[1,0]<stdout>:"),
	"Open MPI 5":        fixed("[prterun-n1-4242@1,0]<stdout>: "),
	"srun":              fixed("  0: "),
	"pdsh":              fixed("node-01.example: "),
	"pdsh and srun":     fixed("n1: 0: "),
	"Compose":           fixed("bench-1  | "),
	"Flux":              prefixed(func(i int) string { return fmt.Sprintf("%d.250s: ", i) }),
	"kubectl":           prefixed(func(i int) string { return fmt.Sprintf("[pod/a/b] 2024-08-22T10:00:00.%09dZ ", i) }),
	"ts":                prefixed(func(i int) string { return fmt.Sprintf("Aug 22 10:00:%02d ", i%60) }),
	"Open MPI's times":  prefixed(func(i int) string { return fmt.Sprintf("Thu Aug 22 10:00:%02d 2024[1,0]<stdout>:", i%60) }),
	"a logger":          prefixed(func(i int) string { return fmt.Sprintf("2024-08-22 10:00:00,%03d - INFO - ", i%1000) }),
}

func checkVariants(t *testing.T, path string) {
	t.Helper()
	text := readText(t, path)
	want := mustImport(t, Options{}, path, text)
	for name, change := range variants {
		got := mustImport(t, Options{}, path, string(textfile.Clean([]byte(change(text)))))
		if sameFigures(t, want, got) {
			continue
		}
		t.Errorf("%s as %s (-clean +variant):\n%.1500s", path, name, cmp.Diff(digest(want), digest(got)))
	}
}

// sameFigures ignores the warnings' messages, which hold line numbers, and the labels of lines.
func sameFigures(t *testing.T, a, b *results.Result) bool {
	t.Helper()
	var saved [2]strings.Builder
	for i, r := range []*results.Result{a, b} {
		for j := range r.Warnings {
			r.Warnings[j].Message = ""
		}
		for _, p := range r.Points {
			delete(p.Conditions, "label")
		}
		if err := r.Write(&saved[i]); err != nil {
			t.Fatal(err)
		}
	}
	return saved[0].String() == saved[1].String()
}

func TestVariantsOfFixturesReadAlike(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	paths = append(paths, "testdata/netpipe.out", "testdata/cases/split-row.log", "testdata/cases/pooled-placement.log")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		checkVariants(t, path)
	}
}

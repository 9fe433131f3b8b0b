package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryWayToSaveReadsTheSame(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":          "é b\nc\n",
		"Windows":        "\ufeffé b\r\nc\r\n",
		"twice Windows":  "é b\r\r\nc\r\r\n",
		"old Mac":        "é b\rc\r",
		"DOS":            "é b\r\nc\r\n\x1a",
		"no-break space": "é\u00a0b\nc\n",
		"UTF-16LE":       "\xff\xfe\xe9\x00 \x00b\x00\r\x00\n\x00c\x00\n\x00",
		"UTF-16BE":       "\xfe\xff\x00\xe9\x00 \x00b\x00\n\x00c\x00\n",
	} {
		if got := string(Clean([]byte(saved))); got != "é b\nc\n" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestReadKeepsToItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if _, err := Read(path, 4); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if err := os.WriteFile(path, []byte("ab\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, 4); string(got) != "ab\n" || err != nil {
		t.Errorf("at the limit: got %q, %v", got, err)
	}
	if _, err := Read(path, 3); err == nil || !strings.Contains(err.Error(), path+" is larger than 3 B") {
		t.Errorf("past the limit: got %v", err)
	}
}

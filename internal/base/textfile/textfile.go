// Package textfile reads text as people and Windows tools save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mpibench/mpibench/internal/base/units"
)

// Read returns a file's cleaned text. It refuses a file of more than limit bytes.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s is larger than %s, the limit for this kind of file", path, units.Bytes(limit))
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1)) // a pipe has no size
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, tooLarge
	}
	return Clean(data), nil
}

// Clean turns UTF-16 into UTF-8, drops a byte-order mark and a DOS end-of-file mark,
// makes no-break spaces plain, and ends every line with a bare line feed.
func Clean(data []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	for _, swap := range [][2]string{{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}} {
		if from := []byte(swap[0]); bytes.Contains(data, from) {
			data = bytes.ReplaceAll(data, from, []byte(swap[1]))
		}
	}
	return bytes.TrimSuffix(data, []byte("\x1a"))
}

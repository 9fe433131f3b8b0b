package benchlog

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// ImportFiles imports all of the files or none, so that no result silently lacks one.
func ImportFiles(ctx context.Context, options Options, files []string) (*results.Result, error) {
	logs := New(options)
	// Only files with the same time and text can be one file, so that few are held against each other.
	type likeness struct {
		modified int64
		hash     uint64
	}
	seen, seed := map[likeness][]os.FileInfo{}, maphash.MakeSeed()
	for _, file := range files {
		info, err := os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist; give the file that holds the tool's output, "+
				"or /dev/stdin for a pipe", file)
		} else if err != nil {
			return nil, err
		}
		if info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s/*",
				file, strings.TrimRight(file, "/"))
		}
		text, err := textfile.Read(file, MaxFileBytes)
		if err != nil {
			return nil, err
		}
		key := likeness{info.ModTime().UnixNano(), maphash.Bytes(seed, text)}
		if slices.ContainsFunc(seen[key], func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			return nil, fmt.Errorf("%s is given twice, and would count as two launches; give it once", file)
		}
		seen[key] = append(seen[key], info)
		if err := logs.Import(ctx, file, string(text)); err != nil {
			return nil, err
		}
	}
	return logs.Result(), logs.Err()
}

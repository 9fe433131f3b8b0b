package benchlog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/results"
)

// ImportFiles imports all of the files or none, so that no result silently lacks one.
func ImportFiles(ctx context.Context, options Options, files []string) (*results.Result, error) {
	logs := New(options)
	var seen []os.FileInfo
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
		for _, other := range seen {
			if os.SameFile(info, other) {
				return nil, fmt.Errorf("%s is given twice, and would count as two launches; give it once", file)
			}
		}
		seen = append(seen, info)
		text, err := textfile.Read(file, MaxFileBytes)
		if err != nil {
			return nil, err
		}
		if err := logs.Import(ctx, file, string(text)); err != nil {
			return nil, err
		}
	}
	return logs.Result(), logs.Err()
}

// Package resultpath finds the file that a result's path stands for, and names the result after it.
package resultpath

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is the name of the result within its folder.
const File = "result.json"

// ErrNoResult marks a folder without a result file, which may still hold folders of results.
var ErrNoResult = errors.New("holds no " + File)

// Find returns the result file in a folder, or the path itself if that is a file.
func Find(path string) (string, error) {
	file := path
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist; give a result's folder or file", path)
	}
	if err == nil && info.IsDir() {
		file = filepath.Join(path, File)
		info, err = os.Stat(file)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s %w; give the folder that --out named", path, ErrNoResult)
	case err != nil:
		return "", err
	case filepath.Base(file) == File && info.Mode().IsRegular() && info.Size() == 0:
		return "", fmt.Errorf("%s is empty: its run has saved nothing yet, or was killed before it could", file)
	}
	return file, nil
}

// Name is the name of a result file's folder, or of any other file.
func Name(file string) string {
	if absolute, err := filepath.Abs(file); err == nil && filepath.Base(file) == File {
		file = filepath.Dir(absolute)
	}
	return filepath.Base(file)
}

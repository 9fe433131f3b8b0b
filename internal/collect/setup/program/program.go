// Package program finds what a user's executable needs on this host, without running it.
package program

import (
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// digestedBytes bounds the reading of any one file, since every host may read it from one server.
const digestedBytes = 256 << 20

// Locate makes a program's path absolute, since other hosts start in other folders.
// A bare name that is no file here is left for their PATH.
func Locate(name string) (string, error) {
	if name == "" {
		return "", errors.New("it is empty; give your executable")
	}
	if _, err := os.Stat(name); err == nil || hasFolder(name) {
		return filepath.Abs(name)
	}
	return name, nil
}

func hasFolder(name string) bool { return strings.ContainsAny(name, "/"+string(filepath.Separator)) }

// Inspect looks at a program as a job on this host would find it. A name with no slash is sought on PATH.
func Inspect(ctx context.Context, name string) results.Program {
	path := name
	if !hasFolder(name) {
		found, err := exec.LookPath(name)
		if err != nil {
			return results.Program{File: results.File{Name: name, Problem: "is not on PATH"}}
		}
		path = found
	}
	p := inspection{results.Program{File: Describe(name, path)}}
	if p.Problem != "" {
		return p.Program
	}
	switch head := readHead(p.Path, 256); {
	case onWindows:
		p.forWindows(ctx)
	case bytes.HasPrefix(head, []byte(elf.ELFMAG)):
		p.Format = "native"
		p.needExecutable()
		p.native(ctx)
		// .NET's publisher puts a small native host beside the assembly.
		if p.Problem == "" && exists(p.Path+".dll") && exists(p.Path+".runtimeconfig.json") {
			p.Libraries = append(p.Libraries, Describe(filepath.Base(p.Path)+".dll", p.Path+".dll"))
			p.dotnet(ctx, p.Path+".dll")
		}
	case bytes.HasPrefix(head, []byte("MZ")):
		p.dotnet(ctx, p.Path)
	case bytes.HasPrefix(head, []byte("#!")):
		p.Format = "script"
		p.needExecutable()
		p.script(string(head[2:]))
	default:
		p.Problem = "is not a Linux executable, a .NET assembly or a script that starts with #!"
	}
	return p.Program
}

// inspection is a program that is being filled in.
type inspection struct{ results.Program }

// Describe follows a file's links and digests it.
func Describe(name, path string) results.File {
	f := results.File{Name: name, Path: path}
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		f.Path = target
		f.Digest, err = digest(target)
	}
	if errors.Is(err, fs.ErrNotExist) {
		f.Problem = "does not exist"
	} else if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		f.Problem = "cannot be read: " + err.Error()
	}
	return f
}

// digest gives the start of a file's SHA-256, as sha256sum prints it.
func digest(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() { // opening a pipe would block
		return "", errors.New("not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(file, digestedBytes)); err != nil {
		return "", err
	}
	if info.Size() > digestedBytes {
		fmt.Fprint(hash, info.Size())
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6]), nil
}

// readHead returns the start of a regular file, or nothing.
func readHead(path string, limit int64) []byte {
	if !exists(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, limit))
	return head
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (p *inspection) needExecutable() {
	if _, err := exec.LookPath(p.Path); err != nil {
		p.Problem = "is not executable: it lacks its x bit, or its file system is mounted noexec"
	}
}

// script finds the interpreter that a script's first line names.
func (p *inspection) script(head string) {
	line, _, _ := strings.Cut(head, "\n")
	words := strings.Fields(line)
	switch {
	case strings.HasSuffix(line, "\r"):
		p.Problem = "has Windows line endings, so its interpreter is not found; run dos2unix on it"
		return
	case len(words) == 0:
		p.Problem = "names no interpreter after #!"
		return
	}
	interpreter := words[0]
	if filepath.Base(interpreter) == "env" {
		isProgram := func(word string) bool { return word[0] != '-' && !strings.Contains(word, "=") }
		if i := slices.IndexFunc(words[1:], isProgram); i >= 0 {
			interpreter = words[1+i]
		}
	}
	p.Runtimes = append(p.Runtimes, command(interpreter))
}

// command describes a program on PATH.
func command(name string) results.File {
	path, err := exec.LookPath(name)
	if err != nil {
		return results.File{Name: name, Problem: "is not installed"}
	}
	return Describe(name, path)
}

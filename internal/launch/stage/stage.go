// Package stage finds this binary on another host, or copies it there through a shell.
package stage

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mpibench/mpibench/internal/base/sys"
	"github.com/mpibench/mpibench/internal/launch/child"
)

// Binary is this binary, and how a shell can recognise it.
type Binary struct {
	file *os.File
	path string
	size int64
	// digest is the SHA-256 of the first hashed bytes.
	digest []byte
	hashed int64
	// system is as uname -sm prints it.
	system string
}

// Own returns the binary of this process.
var Own = sync.OnceValues(func() (*Binary, error) {
	b, err := Open(sys.SelfPath)
	if err != nil {
		return nil, fmt.Errorf("reading this binary, to find it on other hosts: %w", err)
	}
	b.path, _ = os.Executable() // without one, every host gets a copy
	return b, nil
})

// Open reads a binary.
func Open(path string) (*Binary, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	b := &Binary{file: file, size: info.Size(), hashed: info.Size()}
	// The build ID is near the start and is a hash of the rest, so a thousand hosts need not read it all.
	if program, err := elf.NewFile(file); err == nil {
		if id := program.Section(".note.go.buildid"); id != nil && id.Size > 64 {
			b.hashed = int64(id.Offset + id.Size)
		}
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, b.hashed)); err != nil {
		return nil, err
	}
	b.digest = hash.Sum(nil)
	b.system, err = sys.Uname()
	return b, err
}

// Path is where this host has the binary.
func (b *Binary) Path() string { return b.path }

// systemOf returns the end of a child.Lacking line, which is what uname -sm printed.
func systemOf(lacking []string) string { return strings.Join(lacking[min(3, len(lacking)):], " ") }

// Fits checks, from a host's child.Lacking line, that a copy could run there.
func (b *Binary) Fits(lacking []string) error {
	switch system := systemOf(lacking); {
	case IsOnWindows(lacking):
		return NeedsWindowsBuild()
	case b.isForWindows():
		return fmt.Errorf("it runs %s, and needs the build for that system; put %s of this version on its PATH",
			system, programName())
	case system != b.system:
		return fmt.Errorf("its architecture is %s, and this build is for %s; run on hosts of one kind", system, b.system)
	}
	return nil
}

// Supply sends a copy to a shell whose StartScript lacks one, and waits until the copy runs.
func (b *Binary) Supply(shell child.Conversation) error {
	if err := b.send(shell, "go\n"); err != nil {
		return err
	}
	_, err := shell.Ask("", child.Ready)
	return err
}

// Lend has a fresh shell keep a copy for the RankScripts on its host, until that shell is closed.
func (b *Binary) Lend(shell child.Conversation, name string) error {
	return b.send(shell, "{\n"+b.preamble(name)+perHost+receive+lendBody+"}\n")
}

// send sends the binary to a shell, after the text that brings it to its receive function.
func (b *Binary) send(shell child.Conversation, prompt string) error {
	said, err := shell.Ask(prompt, child.Send, child.Nowhere)
	if err != nil {
		return err
	}
	if said[0] == child.Nowhere {
		return fmt.Errorf("it lacks %s, and a copy cannot run from any of %s: each is mounted noexec or cannot be written; "+
			"install mpibench there, or set TMPDIR there", b.path, strings.Join(said[1:], " "))
	}
	if err := shell.Send(io.NewSectionReader(b.file, 0, b.size)); err != nil {
		return err
	}
	_, err = shell.Ask("", child.Staged)
	return err
}

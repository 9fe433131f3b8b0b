//go:build linux

package launch

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// maxCopies share this host's link at once.
const maxCopies = 8

// build is this binary, and how a shell can recognise it.
type build struct {
	file *os.File
	path string
	size int64
	// digest is the SHA-256 of the first hashed bytes.
	digest []byte
	hashed int64
	// system is as uname -sm prints it.
	system string
}

var ownBuild = sync.OnceValues(func() (*build, error) {
	b, err := readBuild(selfPath)
	if err != nil {
		return nil, fmt.Errorf("reading this binary, to find it on other hosts: %w", err)
	}
	b.path, _ = os.Executable() // without one, every host gets a copy
	return b, nil
})

func readBuild(path string) (*build, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	b := &build{file: file, size: info.Size(), hashed: info.Size()}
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
	var name unix.Utsname
	err = unix.Uname(&name)
	b.digest, b.system = hash.Sum(nil), "Linux "+unix.ByteSliceToString(name.Machine[:])
	return b, err
}

// fits says whether the host that said it lacks the binary could run a copy.
func (b *build) fits(lacking []string) error {
	if system := strings.Join(lacking[min(3, len(lacking)):], " "); system != b.system {
		return fmt.Errorf("its architecture is %s, and this build is for %s; run on hosts of one kind", system, b.system)
	}
	return nil
}

// awaitTurn waits until few enough copies are under way. Each of those ends with the start's context.
func (g *Group) awaitTurn() (done func()) {
	g.copies <- struct{}{}
	return func() { <-g.copies }
}

// copy sends the binary to a shell, which the prompt brings to its receive function.
func (b *build) copy(talk conversation, prompt string) error {
	said, err := talk.run(prompt, saySend, sayNowhere)
	if err != nil {
		return err
	}
	if said[0] == sayNowhere {
		return fmt.Errorf("it lacks %s, and a copy cannot run from any of %s: each is mounted noexec or cannot be written; "+
			"install mpibench there, or set TMPDIR there", b.path, strings.Join(said[1:], " "))
	}
	if err := talk.send(io.NewSectionReader(b.file, 0, b.size)); err != nil {
		return err
	}
	_, err = talk.expect(sayStaged)
	return err
}

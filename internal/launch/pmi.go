//go:build linux

package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// pmiBoard is the key-value store of PMI-1: lines of KEY=VALUE words on an inherited socket.
// Hydra and srun --mpi=pmi2 serve it. The descriptor's flags are left alone, for an MPI library's sake.
type pmiBoard struct {
	fd   int
	name string
	word string // once it has been read
}

const (
	// pieceBytes is within every server's limit on a value.
	pieceBytes = 200
	lastPiece  = "."
)

func inheritedPMI() (*pmiBoard, bool) {
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	// A wrapper such as sudo keeps the variable and closes the descriptor.
	var stat unix.Stat_t
	return &pmiBoard{fd: fd}, err == nil && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFSOCK
}

// adoptPMIPort connects to the port on which Hydra serves PMI under -pmi-port, and returns the job's size.
// A rank may connect only once, so the connection is then left in PMI_FD, where an MPI library looks first.
func adoptPMIPort(ctx context.Context, rank int) (size int, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", os.Getenv("PMI_PORT"))
	if err != nil {
		return 0, fmt.Errorf("the launcher's exchange (PMI_PORT): %w", err)
	}
	defer conn.Close()
	file, err := conn.(*net.TCPConn).File()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	fd, err := unix.Dup(int(file.Fd())) // children inherit this copy
	if err != nil {
		return 0, err
	}
	exchange := &pmiBoard{fd: fd}
	if _, err := exchange.ask(ctx, "initack", fmt.Sprint("pmiid=", rank)); err != nil {
		return 0, err
	}
	// Three lines follow: the size, the rank and a debugging level.
	var settings string
	for range 3 {
		line, err := exchange.readLine(ctx)
		if err != nil {
			return 0, fmt.Errorf("the launcher's exchange (PMI initack): %w", err)
		}
		settings += line
	}
	if _, err := fmt.Sscanf(settings, "cmd=set size=%d", &size); err != nil {
		return 0, fmt.Errorf("the launcher's exchange answered PMI initack with %.80q", settings)
	}
	return size, errors.Join(unix.SetNonblock(fd, false), os.Unsetenv("PMI_PORT"), os.Setenv("PMI_FD", strconv.Itoa(fd)),
		os.Setenv("PMI_RANK", strconv.Itoa(rank)), os.Setenv("PMI_SIZE", strconv.Itoa(size)))
}

func (p *pmiBoard) open(ctx context.Context) error {
	if _, err := p.ask(ctx, "init", "pmi_version=1", "pmi_subversion=1"); err != nil {
		return err
	}
	return p.askName(ctx)
}

func (p *pmiBoard) askName(ctx context.Context) error {
	reply, err := p.ask(ctx, "get_my_kvsname")
	p.name = reply["kvsname"]
	return err
}

func (p *pmiBoard) key(piece int) string {
	return fmt.Sprintf("kvsname=%s key=mpibench-%d", p.name, piece)
}

func (p *pmiBoard) post(ctx context.Context, word string) error {
	for piece, rest := 0, word+lastPiece; rest != ""; piece++ {
		cut := min(len(rest), pieceBytes)
		if _, err := p.ask(ctx, "put", p.key(piece), "value="+rest[:cut]); err != nil {
			return err
		}
		rest = rest[cut:]
	}
	return p.barrier(ctx)
}

func (p *pmiBoard) read(ctx context.Context) (string, error) {
	if p.word == "" {
		if err := p.barrier(ctx); err != nil {
			return "", err
		}
	}
	for piece := 0; !strings.HasSuffix(p.word, lastPiece); piece++ {
		reply, err := p.ask(ctx, "get", p.key(piece))
		if err != nil {
			return "", err
		}
		p.word += reply["value"]
	}
	return strings.TrimSuffix(p.word, lastPiece), nil
}

func (p *pmiBoard) barrier(ctx context.Context) error {
	if _, err := p.ask(ctx, "barrier_in"); err != nil {
		return fmt.Errorf("waiting for every rank to start mpibench: %w", err)
	}
	return nil
}

// close says goodbye, or the launcher would take our exit for a crash.
func (p *pmiBoard) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = p.ask(ctx, "finalize") // the meeting is over either way
	unix.Close(p.fd)
	os.Unsetenv("PMI_FD")
}

func (p *pmiBoard) ask(ctx context.Context, cmd string, words ...string) (map[string]string, error) {
	_, err := unix.Write(p.fd, []byte(strings.Join(append([]string{"cmd=" + cmd}, words...), " ")+"\n"))
	var line string
	if err == nil {
		line, err = p.readLine(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the launcher's exchange (PMI %s): %w", cmd, err)
	}
	reply := map[string]string{}
	for word := range strings.FieldsSeq(line) {
		key, value, _ := strings.Cut(word, "=")
		reply[key] = value
	}
	if code, given := reply["rc"]; given && code != "0" {
		return nil, fmt.Errorf("the launcher's exchange refused PMI %s: code %s %s", cmd, code, reply["msg"])
	}
	return reply, nil
}

// readLine reads no further than the line's end.
func (p *pmiBoard) readLine(ctx context.Context) (string, error) {
	var line string
	for buffer := make([]byte, 1); !strings.HasSuffix(line, "\n"); {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, 50)
		if n == 0 || errors.Is(err, unix.EINTR) {
			continue
		}
		if n, err = unix.Read(p.fd, buffer); err != nil {
			return "", err
		} else if n == 0 {
			return "", io.ErrUnexpectedEOF
		}
		line += string(buffer[:n])
	}
	return line, nil
}

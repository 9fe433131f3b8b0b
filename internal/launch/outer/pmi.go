package outer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// pmiBoard is the key-value store of PMI-1: lines of KEY=VALUE words on an inherited socket. Hydra, Flux
// and srun --mpi=pmi2 serve it. The socket's flags are left alone, for an MPI library's sake.
type pmiBoard struct {
	socket  *os.File
	reading sync.Mutex // guards replies, on which a read that was given up may still wait
	replies *bufio.Reader
	name    string
	word    string // once it has been read
}

const (
	pmiPortVariable = "PMI_PORT"
	// pieceBytes is within every server's limit on a value.
	pieceBytes = 200
	lastPiece  = "."
)

// pmiSocket is kept for the life of the process, since the garbage collector would close it.
var pmiSocket = sync.OnceValue(func() *os.File {
	fd, err := strconv.Atoi(os.Getenv("PMI_FD"))
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), "PMI_FD")
})

// inheritedPMI checks the socket, since a wrapper such as sudo keeps the variable and closes the descriptor.
func inheritedPMI() (*pmiBoard, bool) {
	socket := pmiSocket()
	info, err := socket.Stat()
	isSocket := err == nil && info.Mode().Type() == fs.ModeSocket
	return &pmiBoard{socket: socket, replies: bufio.NewReader(socket)}, isSocket
}

// adoptPMIPort connects to the port on which Hydra serves PMI under -pmi-port, and returns the job's size.
// A rank may connect only once, so the connection is left in PMI_FD, where an MPI library looks first.
func adoptPMIPort(ctx context.Context, rank int) (size int, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", os.Getenv(pmiPortVariable))
	if err != nil {
		return 0, fmt.Errorf("the launcher's exchange (%s): %w", pmiPortVariable, err)
	}
	defer conn.Close()
	fd, err := sys.Inheritable(conn.(*net.TCPConn))
	if err := errors.Join(err, os.Setenv("PMI_FD", strconv.Itoa(fd)), os.Unsetenv(pmiPortVariable)); err != nil {
		return 0, err
	}
	exchange, _ := inheritedPMI()
	if _, err := exchange.ask(ctx, "initack", fmt.Sprint("pmiid=", rank)); err != nil {
		return 0, err
	}
	// Three more lines follow, with the size, the rank and a debugging level.
	for range 3 {
		line, err := exchange.readLine(ctx)
		if err != nil {
			return 0, fmt.Errorf("the launcher's exchange (PMI initack): %w", err)
		}
		_, _ = fmt.Sscanf(line, "cmd=set size=%d", &size)
	}
	if size <= rank || size > maxRanks {
		return 0, fmt.Errorf("the launcher's exchange gave %d as the number of ranks", size)
	}
	return size, errors.Join(os.Setenv("PMI_RANK", strconv.Itoa(rank)), os.Setenv("PMI_SIZE", strconv.Itoa(size)))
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

func (p *pmiBoard) Post(ctx context.Context, word string) error {
	for piece, rest := 0, word+lastPiece; rest != ""; piece++ {
		cut := min(len(rest), pieceBytes)
		if _, err := p.ask(ctx, "put", p.key(piece), "value="+rest[:cut]); err != nil {
			return err
		}
		rest = rest[cut:]
	}
	return p.barrier(ctx)
}

func (p *pmiBoard) Read(ctx context.Context) (string, error) {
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

// Close finalises, or the launcher would take our exit for a crash.
func (p *pmiBoard) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = p.ask(ctx, "finalize") // the meeting is over either way
	p.socket.Close()
	os.Unsetenv("PMI_FD")
}

func (p *pmiBoard) ask(ctx context.Context, cmd string, words ...string) (map[string]string, error) {
	_, err := fmt.Fprintln(p.socket, strings.Join(append([]string{"cmd=" + cmd}, words...), " "))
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

// readLine reads in a goroutine, since a blocking socket has no deadline.
func (p *pmiBoard) readLine(ctx context.Context) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		p.reading.Lock()
		defer p.reading.Unlock()
		var err error
		line, err = p.replies.ReadString('\n')
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

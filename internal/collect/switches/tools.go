// Package switches asks the network about its switches, through the programs that the site has: infiniband-diags
// and lldpcli. It only reads. No option here resets a counter or changes a port.
package switches

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/results"
)

// command is a program to run, and how long it may take.
type command struct {
	Program string
	Args    []string
	Limit   time.Duration
}

// answer is what became of a command.
type answer struct {
	Output, Complaints string
	// Failure is empty if it exited with 0.
	Failure             string
	IsMissing, TimedOut bool
}

var runCommand = cluster.NewTask("ask the switches", func(ctx context.Context, c command) (answer, error) {
	return c.run(ctx), nil
})

// run returns within the limit, even if the program is stuck in a driver and cannot be killed.
func (c command) run(ctx context.Context) answer {
	path, err := find(c.Program)
	if err != nil {
		return answer{Failure: err.Error(), IsMissing: true}
	}
	ctx, cancel := context.WithTimeout(ctx, c.Limit)
	defer cancel()
	var output, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, path, c.Args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &complaints, time.Second
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		select { // it must be killed before this process can end
		case err = <-ended:
		case <-time.After(2 * cmd.WaitDelay):
		}
	}
	if ctx.Err() != nil {
		return answer{Failure: fmt.Sprintf("it gave no answer in %v", c.Limit), TimedOut: true}
	}
	a := answer{Output: output.String(), Complaints: complaints.String()}
	if err != nil {
		a.Failure = err.Error()
	}
	return a
}

// systemFolders hold these programs, and are not on most users' PATH.
var systemFolders = []string{"/usr/local/sbin", "/usr/sbin", "/sbin"}

func find(program string) (string, error) {
	path, err := exec.LookPath(program)
	for _, folder := range systemFolders {
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			path, err = exec.LookPath(filepath.Join(folder, program))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("it is not installed")
	}
	return path, err
}

// why says in one line why a command failed.
func (a answer) why() string {
	if first, _, _ := strings.Cut(strings.TrimSpace(a.Complaints), "\n"); first != "" {
		return fmt.Sprintf("%.200s", first)
	}
	return a.Failure
}

// vantage is a place from which a subnet is asked.
type vantage struct {
	// node is nil for this process.
	node *cluster.Node
	host string
	// port is zero to let the tools choose one.
	port  results.RDMAPort
	limit time.Duration
}

func (v vantage) String() string {
	if v.port.Device == "" {
		return v.host
	}
	return v.host + ":" + v.port.Name()
}

func (v vantage) run(ctx context.Context, program string, args ...string) answer {
	if v.port.Device != "" {
		args = slices.Concat([]string{"-C", v.port.Device, "-P", strconv.Itoa(v.port.Port)}, args)
	}
	c := command{program, args, v.limit}
	if v.node == nil {
		return c.run(ctx)
	}
	a, err := runCommand.Call(ctx, v.node, c)
	if err != nil {
		return answer{Failure: err.Error()}
	}
	return a
}

// toolError is a program of infiniband-diags that could not do its work.
type toolError struct {
	program string
	where   vantage
	answer
}

func (e *toolError) Error() string {
	return fmt.Sprintf("%s failed on %s: %s", e.program, e.where, strings.TrimSuffix(e.why(), "."))
}

const savedAdvice = "Or have an administrator save what ibnetdiscover prints, and give that file as --ibnetdiscover."

// adviceFor returns the next step after a subnet could not be read.
func adviceFor(err error) string {
	failed, isTool := errors.AsType[*toolError](err)
	switch {
	case !isTool:
		return "Run the program by hand, to see what it prints."
	case failed.IsMissing:
		return "Install infiniband-diags. " + savedAdvice
	case failed.TimedOut:
		return "If the subnet is only slow, raise --timeout."
	}
	return "It needs an active InfiniBand port, the module ib_umad, and permission to open /dev/infiniband/umad*, " +
		"which usually only root has. " + savedAdvice
}

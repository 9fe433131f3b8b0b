package scenarios

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/mpibench/mpibench/internal/base/interrupt"
	"github.com/mpibench/mpibench/internal/cluster"
	"github.com/mpibench/mpibench/internal/rank/worker"
	"github.com/mpibench/mpibench/internal/render/console"
)

// serveCalled is set once Serve has returned, which shows that copies of this program will serve.
var serveCalled atomic.Bool

// Serve must be the first call in main, or in TestMain, of a program that calls Run. Run starts copies of the
// program on the hosts, and in such a copy Serve does the copy's work and exits. Otherwise it returns at once.
//
// It tells a copy by its first argument, "agent" or "worker", so the program cannot use those itself.
// Register probes before it, as an init function does.
func Serve() {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case cluster.AgentCommand:
			ctx := interrupt.Catch(context.Background(), func(signal interrupt.Error) { os.Exit(signal.ExitCode()) })
			interrupt.EndGracefully(ctx)
			exit(cluster.Agent(ctx))
		case worker.Command:
			exit(worker.Main())
		}
	}
	serveCalled.Store(true)
}

func exit(err error) {
	if err != nil {
		console.New(os.Stderr).Note(fmt.Sprint("mpibench: ", err))
		os.Exit(2)
	}
	os.Exit(0)
}

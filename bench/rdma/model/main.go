//go:build linux

// Command model runs mpibench's one-sided streams and perftest's on the stand-in adapter's virtual clock, and prints
// each ratio against its target. The figures are a model's: they show whether the send queue stays full.
// "make bench-rdma-model" runs it in a network namespace, since perftest listens on every address.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/lab"
)

const (
	transfers = 5120
	target    = 0.95
)

// adapter has a wire of 392 Gbit/s, and charges the CPU 40 ns for each request.
var adapter = lab.Adapters["ndr"].With("virtual_ns=40")

func main() {
	run := compare
	if len(os.Args) == 3 { // a copy of this program that has loaded the stand-in
		run = func() error { return stream(os.Args[1], os.Args[2]) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "model:", err)
		os.Exit(2)
	}
}

func compare() error {
	scratch, err := os.MkdirTemp("", "model")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	folder, err := adapter.Build(scratch)
	if err != nil {
		return err
	}
	fmt.Print("\nModel figures, on the stand-in adapter's virtual clock. No hardware was measured.\n\n")
	fmt.Println("| Probe | Size | mpibench (Gbit/s) | perftest (Gbit/s) | Ratio | Target |\n|---|---|---|---|---|---|")
	for _, operation := range []string{"write", "read"} {
		for _, size := range []int{4 << 10, 8 << 10, 16 << 10, 64 << 10, 1 << 20} {
			if err := printRow(folder, operation, size); err != nil {
				return err
			}
		}
	}
	return nil
}

func printRow(folder lab.AdapterFolder, operation string, size int) error {
	probe := operation + "-bandwidth"
	own := exec.Command("/proc/self/exe", probe, strconv.Itoa(size))
	own.Env, own.Stderr = append(os.Environ(), folder.Environment()...), os.Stderr
	ours, err := gigabits(folder, own.Run)
	if err != nil {
		return err
	}
	theirs, err := gigabits(folder, func() error { return perftest(folder, "ib_"+operation+"_bw", size) })
	if err != nil {
		return err
	}
	verdict := "met"
	if ours < target*theirs {
		verdict = "MISSED"
	}
	fmt.Printf("| `%s` | %s | %.0f | %.0f | %.2f | at least %v: %s |\n", probe, units.Bytes(size), ours, theirs,
		ours/theirs, target, verdict)
	return nil
}

// gigabits runs a program, and returns the rate that the adapter logged for its transfers.
func gigabits(folder lab.AdapterFolder, run func() error) (float64, error) {
	before := len(folder.Log())
	if err := run(); err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(folder.Log()[before:], "transferred ")
	var bytes, nanoseconds float64
	if _, err := fmt.Sscanf(line, "bytes=%f ns=%f", &bytes, &nanoseconds); err != nil {
		return 0, fmt.Errorf("the adapter logged no transfer: %w", err)
	}
	return 8 * bytes / nanoseconds, nil
}

// perftest runs a program's server and client. They need the rest of the real library, so the stand-in is preloaded.
func perftest(folder lab.AdapterFolder, program string, size int) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	command := func(server ...string) *exec.Cmd {
		args := []string{"-d", lab.AdapterDevice, "-s", strconv.Itoa(size), "-n", strconv.Itoa(transfers), "-F", "-N"}
		cmd := exec.CommandContext(ctx, program, append(append(args, "--use_old_post_send"), server...)...)
		cmd.Env = append(os.Environ(), folder.Preloading()...)
		return cmd
	}
	server := command()
	if err := server.Start(); err != nil {
		return err
	}
	for {
		output, err := command("127.0.0.1").CombinedOutput()
		if err == nil {
			return server.Wait()
		}
		if !strings.Contains(string(output), "Couldn't connect") { // the server is not listening yet
			cancel()
			return errors.Join(fmt.Errorf("%s: %w\n%s", program, err, output), server.Wait())
		}
	}
}

package rounds

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mpibench/mpibench/internal/base/units"
)

// hangLimit is far beyond any contender's run.
const hangLimit = 2 * time.Minute

// Output runs a command and returns what it printed on stdout. An error holds all that it printed.
func Output(command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that mpirun ends its ranks
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// Name is what a probe's figure at one size is called, as in "latency 8 B".
func Name(probe string, size int) string { return probe + " " + units.Bytes(size) }

// Mpibench runs a command that ends in "mpibench run" and its flags, for one launch.
// Each figure is filed under its Name.
func Mpibench(command ...string) (Figures, error) {
	folder, err := os.MkdirTemp("", "mpibench-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	text, err := Output(slices.Concat(command, []string{"--repeats", "1", "--format", "csv", "--out", folder + "/result"})...)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) < 2 {
		return nil, fmt.Errorf("mpibench printed no figures:\n%s", text)
	}
	figures := Figures{}
	for _, record := range records[1:] {
		field := map[string]string{}
		for i, heading := range records[0] {
			field[heading] = record[i]
		}
		size, _ := strconv.Atoi(field["size_bytes"])                          // a barrier has none
		if value, err := strconv.ParseFloat(field["value"], 64); err == nil { // a skipped point has none
			figures[Name(field["probe"], size)] = value
		}
	}
	return figures, nil
}

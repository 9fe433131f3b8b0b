package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newImportCommand) }

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Turn the output of OSU, IMB, perftest and other tools into a result",
		Long: `Turn the output of OSU, IMB, perftest, nccl-tests, iperf3 or NetPIPE, or all-pairs CSV,
into one result. The tool is detected, and units are converted. Runs of one test become its
repeats, unless something is known to differ, such as the device or the number of hosts.`,
		Example: `  mpibench import --out 2019 osu_latency.txt osu_bw.txt
  mpibench import --path tcp --ranks 64 slurm-*.out`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the files to import; see 'mpibench import --help'")
			}
			return nil
		},
	}
	path := cmd.Flags().String("path", "",
		"the `path` that the figures were measured on, such as tcp or rdma (default: the tool's own, such as mpi)")
	ranks := cmd.Flags().Int("ranks", 0, "the rank `count` of tables that give none, whatever an echoed command says")
	format, folder := formatFlag(cmd, reports.Formats()...), outFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options := benchlog.Options{Path: results.Path(strings.ToLower(strings.TrimSpace(*path))), Ranks: *ranks}
		if !regexp.MustCompile(`^[\w.+-]{0,40}$`).MatchString(string(options.Path)) {
			return fmt.Errorf("--path: %q is not one short word, such as tcp, rdma or efa", *path)
		}
		if cmd.Flags().Changed("ranks") && (*ranks < 2 || *ranks > benchlog.MaxRanks) {
			return fmt.Errorf("--ranks: give a count from 2 to %d", benchlog.MaxRanks)
		}
		result, err := benchlog.ImportFiles(cmd.Context(), options, files)
		if err != nil {
			return err
		}
		return presenter(cmd, format.value).Import(result, *folder)
	}
	return cmd
}

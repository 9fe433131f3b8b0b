package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/read/benchlog"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

func init() { commands = append(commands, newImportCommand) }

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Turn OSU, IMB, perftest and nccl-tests output into a result",
		Long: `Turn the output of OSU, IMB, perftest or nccl-tests, or all-pairs CSV, into one result.
The tool is detected, units are converted, and tables of the same test become its repeats.`,
		Example: `  mpibench import --out 2019 osu_latency.txt osu_bw.txt
  mpibench import --path tcp --ranks 64 slurm-*.out`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the files to import; see 'mpibench import --help'")
			}
			return nil
		},
	}
	path := cmd.Flags().String("path", "", "the `path` that the figures were measured on, such as tcp or rdma (default: the tool's own, such as mpi)")
	ranks := cmd.Flags().Int("ranks", 0, "the rank `count` of tables that give none")
	format, out := formatFlag(cmd, resultFormats...), outFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		options := benchlog.Options{Path: results.Path(strings.ToLower(strings.TrimSpace(*path))), Ranks: *ranks}
		if !regexp.MustCompile(`^[\w.+-]{0,40}$`).MatchString(string(options.Path)) {
			return fmt.Errorf("--path: %q is not one short word, such as tcp, rdma or efa", *path)
		}
		if cmd.Flags().Changed("ranks") && (*ranks < 2 || *ranks > benchlog.MaxRanks) {
			return fmt.Errorf("--ranks: give a count from 2 to %d", benchlog.MaxRanks)
		}
		result, err := importFiles(cmd.Context(), options, files)
		if err != nil {
			return err
		}
		return saveImport(cmd, format.value, *out, result)
	}
	return cmd
}

// importFiles imports all of the files or none, so that no result silently lacks one.
func importFiles(ctx context.Context, options benchlog.Options, files []string) (*results.Result, error) {
	logs := benchlog.New(options)
	var seen []os.FileInfo
	for _, file := range files {
		info, err := os.Stat(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s does not exist; give the file that holds the tool's output, or /dev/stdin for a pipe", file)
		} else if err != nil {
			return nil, err
		}
		if info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name the files in it, as in %s/*", file, strings.TrimRight(file, "/"))
		}
		for _, other := range seen {
			if os.SameFile(info, other) {
				return nil, fmt.Errorf("%s is given twice, and would count as two launches; give it once", file)
			}
		}
		seen = append(seen, info)
		text, err := textfile.Read(file, benchlog.MaxFileBytes)
		if err != nil {
			return nil, err
		}
		if err := logs.Import(ctx, file, string(text)); err != nil {
			return nil, err
		}
	}
	return logs.Result(), logs.Err()
}

func saveImport(cmd *cobra.Command, format, path string, result *results.Result) error {
	notes := newProgress(cmd.ErrOrStderr())
	out := store.New(path, notes.note)
	defer out.Close()
	if err := out.Begin(); err != nil {
		return err
	}
	result.Name = resultName(out.Folder().Path(store.ResultFile))
	savePages := func(folder store.Folder) error { return saveReport(folder, result) }
	return out.Finish(result, savePages, func() error {
		if !slices.Contains([]string{"table", "markdown", "html"}, format) { // which list the warnings themselves
			for _, warning := range result.Warnings {
				notes.note("mpibench: " + page.Printable(warning.Message))
			}
		}
		return printResults(cmd.OutOrStdout(), format, result)
	})
}

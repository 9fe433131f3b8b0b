package present

import (
	"io"

	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// finishOnOneScreen saves a run and prints its summary. It leaves room for the run's failure, which is printed next.
func finishOnOneScreen(terminal io.Writer, out *store.Output, result *results.Result, failure error) error {
	savedPage := ""
	savePages := func(folder store.Folder) error {
		if err := pageSaver(result)(folder); err != nil {
			return err
		}
		savedPage = folder.Path(page.ReportFile)
		out.Announced()
		return nil
	}
	return out.Finish(result, savePages, func() error {
		size := page.SizeOf(terminal)
		if failure != nil {
			size.Rows -= 1 + len("mpibench: "+failure.Error())/size.Columns
		}
		return view.Screen(result, savedPage).Write(terminal, size)
	})
}

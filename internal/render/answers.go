package render

import (
	"errors"
	"io"

	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/judge/compare"
	"github.com/mpibench/mpibench/internal/read/profile"
	"github.com/mpibench/mpibench/internal/render/page"
	"github.com/mpibench/mpibench/internal/render/view"
	"github.com/mpibench/mpibench/internal/store"
)

// Advice is the answer of advise.
func Advice(a *advise.Advice) Printout { return New(view.Advice(a), a, view.AdviceRows(a)) }

// Fabric is the answer of fabric. Its rows are the cables of any subnets that were read, or else the host's ports.
func Fabric(s view.Survey) Printout {
	if s.Cabling != nil {
		return New(view.Fabric(s), s, view.CableRows(s))
	}
	return New(view.Fabric(s), s, view.FabricRows(s.Host))
}

// Profile is the summary of a profile that is saved in the folder. Its JSON is the saved file.
func Profile(p *profile.Profile, folder store.Folder) Printout {
	return New(view.Profile(p, string(folder)), p, page.Table{}).With("json", p.Write)
}

// Comparison is the answer of compare. Its JUnit form fails where the exit code does.
func Comparison(c *compare.Comparison, on compare.FailOn) Printout {
	writeJUnit := func(w io.Writer) error { return c.WriteJUnit(w, on) }
	return New(view.Comparison(c), c, view.ComparisonRows(c)).With("junit", writeJUnit)
}

// SaveComparison saves the printout of a comparison, under names that leave a result in the same folder alone.
func SaveComparison(folder store.Folder, comparison Printout) error {
	if err := folder.Make(); err != nil {
		return err
	}
	return errors.Join(
		folder.Write("comparison.json", comparison.In("json")),
		folder.Write("comparison.html", comparison.In("html")),
		folder.Write("comparison.xml", comparison.In("junit")))
}

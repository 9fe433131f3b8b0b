package page

import (
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mpibench/mpibench/internal/store"
)

// ReportFile is the name of the page within its folder.
const ReportFile = "report.html"

// Save writes the page, and every chart and heat map as SVG and PNG.
func (d Document) Save(folder store.Folder) error {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	group.Go(func() error { return folder.Write(ReportFile, d.WriteHTML) })
	taken := map[string]bool{}
	for _, p := range pictures(d.Blocks) {
		stem := fileStem(p.name)
		for n := 2; taken[stem]; n++ {
			stem = fmt.Sprintf("%s-%d", fileStem(p.name), n)
		}
		taken[stem] = true
		group.Go(func() error { return folder.Write(stem+".svg", p.writeSVG) })
		group.Go(func() error { return folder.Write(stem+".png", p.writePNG) })
	}
	return group.Wait()
}

func pictures(blocks []Block) []picture {
	var all []picture
	for _, block := range unfolded(blocks) {
		switch b := block.(type) {
		case Details:
			all = append(all, pictures(b.Blocks)...)
		case drawable:
			if p, ok := b.picture(); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// fileStem makes any name a short file name that is valid on every system.
func fileStem(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	})
	if len(words) == 0 {
		return "chart"
	}
	stem := strings.Join(words, "-")
	return stem[:min(len(stem), 80)]
}

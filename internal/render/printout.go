// Package render gives each command's answer its forms: a document for people, and data for scripts.
// Package view words the documents, and package page draws them.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/render/page"
)

// Printout is one answer in all of its formats. Its Save writes the page and the plots.
type Printout struct {
	page.Document
	writers map[string]func(io.Writer) error
}

// New returns a printout with the document as table, markdown and html, the data as json, and the rows as csv.
func New[T any](doc page.Document, data T, rows page.Table) Printout {
	writeJSON := func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	}
	return Printout{doc, map[string]func(io.Writer) error{
		"table": doc.WriteText, "markdown": doc.WriteMarkdown, "html": doc.WriteHTML,
		"json": writeJSON, "csv": rows.WriteCSV,
	}}
}

// With adds a format to the printout, or replaces one.
func (p Printout) With(format string, write func(io.Writer) error) Printout {
	p.writers[format] = write
	return p
}

// Write prints one format.
func (p Printout) Write(w io.Writer, format string) error {
	write, ok := p.writers[format]
	if !ok {
		return fmt.Errorf("this output has no %s form; use --format %s, or report one result at a time", format,
			strings.Join(slices.Sorted(maps.Keys(p.writers)), ", "))
	}
	return write(w)
}

// In returns a function that writes one format.
func (p Printout) In(format string) func(io.Writer) error {
	return func(w io.Writer) error { return p.Write(w, format) }
}

// IsDocument reports whether a format is for people. Such a format shows warnings, and the others do not.
func IsDocument(format string) bool {
	return format == "table" || format == "markdown" || format == "html"
}

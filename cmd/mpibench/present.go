package main

import (
	"io"

	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/reports"
	"github.com/mpibench/mpibench/results"
)

var resultFormats = reports.Formats()

// printResults prints results in one of resultFormats.
func printResults(w io.Writer, format string, rs ...*results.Result) error {
	return reports.Write(w, format, rs...)
}

// saveReport saves the page and the plots.
func saveReport(folder store.Folder, rs ...*results.Result) error {
	return reports.Save(string(folder), rs...)
}

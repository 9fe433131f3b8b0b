package view

import (
	"github.com/mpibench/mpibench/internal/render/page"
)

// headed returns columns of text.
func headed(headings ...string) []page.Column {
	columns := make([]page.Column, len(headings))
	for i, heading := range headings {
		columns[i].Heading = heading
	}
	return columns
}

// figuresHeaded returns columns of figures.
func figuresHeaded(headings ...string) []page.Column {
	columns := headed(headings...)
	for i := range columns {
		columns[i].Numeric = true
	}
	return columns
}

// tonesWhere gives a tone to the rows that match.
func tonesWhere[Row any](rows []Row, matches func(Row) bool, tone page.Tone) []page.Tone {
	tones := make([]page.Tone, len(rows))
	for i, row := range rows {
		if matches(row) {
			tones[i] = tone
		}
	}
	return tones
}

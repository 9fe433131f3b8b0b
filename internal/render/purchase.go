package render

import (
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/render/view"
)

// Purchase is the answer of advise to a purchase file.
func Purchase(d *advise.Decision) Printout { return New(view.Purchase(d), d, view.PurchaseRows(d)) }

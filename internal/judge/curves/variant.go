package curves

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/results"
)

// VariantConflict returns a condition that sets either curve apart within its own result, and that the two do not
// share, as "device mlx5_0 against device mlx5_2". It is empty if there is none. An unknown value is no conflict.
func VariantConflict(a, b results.Curve) string {
	if a.Variant == "" && b.Variant == "" {
		return ""
	}
	ofA, ofB := conditions(a.Points[0]), conditions(b.Points[0])
	for _, name := range slices.Sorted(maps.Keys(ofA)) {
		if ofB[name] == "" || ofA[name] == ofB[name] {
			continue
		}
		inA, inB := name+" "+ofA[name], name+" "+ofB[name]
		if variantHas(a, inA) || variantHas(b, inB) {
			return inA + " against " + inB
		}
	}
	return ""
}

// ConflictsWith reports whether two curves have a VariantConflict.
func (c Curve) ConflictsWith(other Curve) bool {
	first := func(c Curve) results.Curve {
		return results.Curve{Series: c.Series, Points: []results.Point{*c.Points[0].Point}}
	}
	return VariantConflict(first(c), first(other)) != ""
}

func variantHas(c results.Curve, phrase string) bool {
	return strings.Contains(", "+c.Variant+", ", ", "+phrase+", ")
}

// conditions returns an imported point's conditions, or those of them that a run records too.
func conditions(p results.Point) map[string]string {
	if p.Conditions != nil {
		return p.Conditions
	}
	known := map[string]string{}
	if device, _, _ := strings.Cut(p.Carrier.Device, ":"); device != "" {
		known["device"] = device
	}
	if p.Window > 0 {
		known["window"] = strconv.Itoa(p.Window)
	}
	return known
}

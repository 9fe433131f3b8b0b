package question

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/base/textfile"
	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/base/yamlfile"
	"github.com/mpibench/mpibench/internal/judge/advise"
	"github.com/mpibench/mpibench/internal/read/workload"
)

//go:embed purchase.yaml
var examplePurchase []byte

const (
	maxPurchaseBytes            = 64 << 10
	maxOptions, maxApplications = 20, 50
	purchaseHint                = "'mpibench advise --show purchase' prints an example"
)

// Example returns the YAML text of a built-in workload, or of a purchase.
func Example(name string) ([]byte, error) {
	name, err := suggest.Choose("example", name, append(workload.Examples(), "purchase"))
	switch {
	case err != nil:
		return nil, err
	case name == "purchase":
		return examplePurchase, nil
	}
	return workload.ExampleSource(name)
}

// Decide reads a purchase file and all that it names, and decides it. Paths in it start from its own folder.
func Decide(path string) (*advise.Decision, error) {
	purchase, err := loadPurchase(path)
	if err != nil {
		return nil, err
	}
	return purchase.Answer()
}

func loadPurchase(path string) (advise.Purchase, error) {
	p := purchaseReader{folder: filepath.Dir(path)}
	p.File, p.Name = path, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	data, err := textfile.Read(path, maxPurchaseBytes)
	if err != nil {
		return p.Purchase, err
	}
	root, err := yamlfile.Parse(data)
	if err == nil {
		err = p.read(root)
	}
	if at, ok := errors.AsType[yamlfile.LineError](err); ok {
		return p.Purchase, fmt.Errorf("%s: line %d: %w", path, at.Line, err)
	} else if err != nil {
		return p.Purchase, fmt.Errorf("%s: %w", path, err)
	}
	return p.Purchase, nil
}

type purchaseReader struct {
	advise.Purchase
	folder string
}

func (p *purchaseReader) read(root yamlfile.Node) error {
	var options, applications yamlfile.Node
	version, k := 1, yamlfile.Keys{}
	yamlfile.Value(k, "format-version", &version, parseCount)
	yamlfile.Value(k, "name", &p.Name, yamlfile.Text)
	yamlfile.Value(k, "nodes", &p.Nodes, parseCount)
	yamlfile.Value(k, "lifetime-years", &p.Terms.LifetimeYears, aboveZero(units.ParseAmount))
	for _, key := range []string{"utilisation", "utilization"} {
		yamlfile.Value(k, key, &p.Terms.Utilisation, aboveZero(units.ParseShare))
	}
	for _, key := range []string{"licence-cost", "license-cost"} {
		yamlfile.Value(k, key, &p.Terms.Licence, units.ParseAmount)
	}
	k.Keep("options", &options)
	k.Keep("applications", &applications)
	_, err := k.Read(root, "a purchase", purchaseHint)
	switch {
	case version > 1:
		return fmt.Errorf("written in format version %d, and this mpibench reads version 1; use a newer mpibench", version)
	case err != nil:
		return err
	case p.Nodes == 0:
		return errors.New("give nodes, the size of the pool on the first option")
	case len(options.Items) < 2 || len(options.Items) > maxOptions:
		return fmt.Errorf("give options as a list of 2 to %d; %s", maxOptions, purchaseHint)
	case len(applications.Items) < 1 || len(applications.Items) > maxApplications:
		return fmt.Errorf("give applications as a list of 1 to %d; %s", maxApplications, purchaseHint)
	}
	for _, item := range options.Items {
		if err := p.readOption(item); err != nil {
			return err
		}
	}
	for _, item := range applications.Items {
		if err := p.readApplication(item, len(applications.Items) == 1); err != nil {
			return err
		}
	}
	return p.checkShares(applications)
}

// checkShares allows for shares that were rounded, such as three of 33%.
func (p *purchaseReader) checkShares(at yamlfile.Node) error {
	var sum float64
	for _, app := range p.Applications {
		sum += app.Share
	}
	if math.Abs(sum-1) > 0.0101 {
		return at.Errorf("the shares add up to %.4g%%; make them add up to 100%%", 100*sum)
	}
	for i := range p.Applications {
		p.Applications[i].Share /= sum
	}
	return nil
}

func (p *purchaseReader) readOption(item yamlfile.Node) error {
	var offer advise.Offer
	var network yamlfile.Node
	path, k := "", yamlfile.Keys{}
	yamlfile.Value(k, "name", &offer.Name, yamlfile.Text)
	yamlfile.Value(k, "path", &path, yamlfile.Text)
	yamlfile.Value(k, "node-purchase", &offer.Price, aboveZero(parseMoney))
	yamlfile.Value(k, "node-price", &offer.Price, aboveZero(units.ParseAmount))
	yamlfile.Value(k, "fixed-cost", &offer.Fixed, parseMoney)
	yamlfile.Value(k, "cpu-speed", &offer.CPUSpeed, aboveZero(units.ParseAmount))
	k.Keep("network", &network)
	given, err := k.Read(item, "an option", purchaseHint)
	switch {
	case err != nil:
		return err
	case !given["name"] || !given["network"] || given["node-purchase"] == given["node-price"]:
		return item.Errorf("an option needs name, network, and either node-purchase to buy or node-price for an hour")
	case p.option(offer.Name) >= 0:
		return item.Errorf("two options are named %s; rename one", offer.Name)
	}
	offer.Rented = given["node-price"]
	err = network.Use("network", false, func(name string) (err error) {
		offer.Network, err = p.loadNetwork(name, path)
		return err
	})
	p.Offers = append(p.Offers, offer)
	return err
}

// option returns the place of the option with a name, or -1.
func (p *purchaseReader) option(name string) int {
	return slices.IndexFunc(p.Offers, func(o advise.Offer) bool { return strings.EqualFold(o.Name, name) })
}

func parseCount(text string) (int, error) { return units.ParseCount(text, 1, 1_000_000) }

// parseMoney reads a large amount. It refuses 9.000, which is nine thousand in much of the world.
func parseMoney(text string) (float64, error) {
	if whole, decimals, _ := strings.Cut(text, "."); len(decimals) == 3 && len(whole) <= 3 {
		return 0, fmt.Errorf("the point in %s may mark thousands or decimals; write %s, or two decimals",
			text, whole+decimals)
	}
	return units.ParseAmount(text)
}

func aboveZero(parse func(string) (float64, error)) func(string) (float64, error) {
	return func(text string) (float64, error) {
		v, err := parse(text)
		if err == nil && v == 0 {
			err = errors.New("it must be above 0")
		}
		return v, err
	}
}

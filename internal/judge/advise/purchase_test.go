package advise

import (
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/read/workload"
	"github.com/mpibench/mpibench/results"
)

// On fast, talker takes 0.55 times as long, and loner as long. So 77.5 nodes do the work of 100.
func pool(t *testing.T, fastPrice float64) Purchase {
	t.Helper()
	slow := network(t, results.PathTCP, 90, 100)
	return Purchase{File: "pool.yaml", Nodes: 100, Terms: Prices{Licence: 1000.0 / hoursPerYear, LifetimeYears: 1, Utilisation: 1},
		Offers: []Offer{
			{Name: "slow", Network: slow, Price: 9000, Fixed: 10000},
			{Name: "fast", Network: network(t, results.PathRDMA, 9, 1000), Price: fastPrice, Fixed: 80000},
			{Name: "rented", Network: network(t, results.PathRDMA, 9, 1000), Price: 3, Rented: true},
		},
		Applications: []Application{
			{Name: "loner", Share: 0.5, Job: profiled(4, time.Hour, 0, 0), ProfiledOn: slow},
			{Name: "talker", Share: 0.5, Job: twoHours(), ProfiledOn: slow},
		}}
}

func decided(t *testing.T, p Purchase) *Decision {
	t.Helper()
	d, err := p.Answer()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestPurchase(t *testing.T) {
	d := decided(t, pool(t, 9500))
	near(t, "slow's cost", d.Options[0].Cost, 1_010_000)
	near(t, "fast's nodes", d.Options[1].Nodes, 77.5)
	near(t, "fast's cost", d.Options[1].Cost, 77.5*10500+80000)
	near(t, "fast's break-even", d.Options[1].BreakEven, 11000)
	near(t, "the rent", d.Options[2].Cost, 77.5*(3*hoursPerYear+1000))
	near(t, "the rent's break-even", d.Options[2].BreakEven, (10500+80000/77.5-1000)/hoursPerYear)
	if d.Choice != "fast" || d.Deciding != "talker" || !strings.Contains(d.Summary, "for the rest of the work, slow is cheaper") {
		t.Errorf("got %s: %s", d.Verdict, d.Summary)
	}
}

func TestPurchaseVerdictFollowsTheBreakEvenRange(t *testing.T) {
	for price := 9000.0; price < 13000; price += 130 {
		d := decided(t, pool(t, price))
		choice, leans := "", ""
		switch fast := d.Options[1]; {
		case fast.Price < fast.BreakEvenLow:
			choice = "fast"
		case fast.Price > fast.BreakEvenHigh:
			choice = "slow"
		default:
			leans = map[bool]string{true: "fast", false: "slow"}[price < 11000]
		}
		if d.Choice != choice || d.Leans != leans || (leans != "") != strings.Contains(strings.Join(d.NextSteps, " "), "talker-on-fast") {
			t.Errorf("at %g: %s %q", price, d.Summary, d.NextSteps)
		}
	}
}

func TestARealRunSettlesAPurchase(t *testing.T) {
	p := pool(t, 11000)
	p.Applications[1].Runs = map[string]*workload.Workload{"fast": runOnRDMA()}
	d := decided(t, p)
	if near(t, "speed-up", d.Applications[1].Options[1].SpeedupLow, 1.6); d.Choice != "slow" {
		t.Errorf("got %s", d.Summary)
	}
}

func TestAPurchaseNeedsEvidence(t *testing.T) {
	for reason, spoil := range map[string]func(*Application){
		"too-far":       func(a *Application) { a.Nodes = 32 },
		"ceiling-only":  func(a *Application) { a.Job.Unsized = "it has no message sizes" },
		"wrong-network": func(a *Application) { a.Job.Carrier = results.PathRDMA },
	} {
		p := pool(t, 9500)
		spoil(&p.Applications[1])
		if d := decided(t, p); d.Verdict != MeasureFirst || d.Reason != reason || d.Leans != "" || len(d.NextSteps) < 4 {
			t.Errorf("%s gave %s: %s %q", reason, d.Reason, d.Summary, d.NextSteps)
		}
	}
}

func TestAPoolIsNeverSmallerThanItsLargestJob(t *testing.T) {
	p := pool(t, 10000)
	p.Nodes, p.Offers[1].Fixed = 4, 10000
	d := decided(t, p)
	fast := d.Options[1]
	near(t, "fast's nodes", fast.Nodes, 4)
	near(t, "fast's speed-up", fast.Speedup, 1/0.775)
	near(t, "fast's cost", fast.Cost, 4*10000+3.1*1000+10000)
	near(t, "its parts", d.Applications[0].Options[1].Cost+d.Applications[1].Options[1].Cost, float64(fast.Cost))
	near(t, "fast's break-even", fast.BreakEven, 9225)
	near(t, "rented nodes", d.Options[2].Nodes, 3.1)
	if _, noted := firstWith(d.Findings, spareNodesCode); !noted || d.Choice != "slow" {
		t.Errorf("got %s, with %+v", d.Summary, d.Findings)
	}
}

func TestACloseCallNamesWhatItsCommandsMeasure(t *testing.T) {
	d := decided(t, pool(t, 11020))
	if !strings.Contains(d.Summary, "under 1% less") || !strings.Contains(d.Summary, "comes from loner") ||
		!strings.Contains(d.Summary, "talker is the least certain") || !strings.Contains(d.NextSteps[0], "talker") {
		t.Errorf("got %s %q", d.Summary, d.NextSteps)
	}
	if d := decided(t, pool(t, 11000)); d.Leans != "" || !strings.Contains(d.Summary, "the same money") {
		t.Errorf("a tie gave %s", d.Summary)
	}
}

func TestOptionsOnOneNetworkDifferOnlyInPrice(t *testing.T) {
	for price, want := range map[float64]string{9500: "and so does twin", 9400: "twin does the work for"} {
		p := pool(t, 9500)
		p.Offers[2] = p.Offers[1]
		p.Offers[2].Name, p.Offers[2].Price = "twin", price
		if d := decided(t, p); d.Verdict != Choose || !strings.Contains(d.Summary, want) {
			t.Errorf("at %g: %s", price, d.Summary)
		}
	}
}

package settings

import (
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/results"
)

func validPlan() results.Plan {
	return results.Plan{
		Probes: []results.Sweep{{Probe: "allreduce", Sizes: []int{8}}}, Repeats: 1, Budget: time.Second, Timeout: time.Second,
	}
}

func TestValidateNamesWhatIsWrong(t *testing.T) {
	for want, damage := range map[string]func(*results.Plan){
		"no probes":                  func(p *results.Plan) { p.Probes = nil },
		"did you mean allreduce":     func(p *results.Plan) { p.Probes[0].Probe = "alreduce" },
		"written as allreduce":       func(p *results.Plan) { p.Probes[0].Probe = "Allreduce" },
		"listed twice":               func(p *results.Plan) { p.Probes = append(p.Probes, p.Probes[0]) },
		"has no sizes":               func(p *results.Plan) { p.Probes[0].Sizes = nil },
		"cannot take -8 B":           func(p *results.Plan) { p.Probes[0].Sizes[0] = -8 },
		"cannot take 6 B":            func(p *results.Plan) { p.Probes[0].Rewritten = []int{6} },
		"8 B twice":                  func(p *results.Plan) { p.Probes[0].Sizes = []int{8, 8} },
		"above 1 GiB":                func(p *results.Plan) { p.Probes[0].Sizes[0] = 1<<30 + 4 },
		"needs the single size 0":    func(p *results.Plan) { p.Probes[0].Probe = "barrier" },
		`repeats: "0"`:               func(p *results.Plan) { p.Repeats = 0 },
		`ranks: "-2"`:                func(p *results.Plan) { p.Ranks = -2 },
		`timeout: "0s"`:              func(p *results.Plan) { p.Timeout = 0 },
		`cpus: "-1"`:                 func(p *results.Plan) { p.CPUs = []int{0, -1} },
		`host-counts: "0"`:           func(p *results.Plan) { p.HostCounts = []int{0} },
		`"TCP" must be written as`:   func(p *results.Plan) { p.Paths = []results.Path{"TCP"} },
		`there is no way to wait "z`: func(p *results.Plan) { p.Wait = "zzz" },
		`gid-index: "256"`:           func(p *results.Plan) { p.Network.GIDIndex = new(256) },
		"is not a device":            func(p *results.Plan) { p.Network.Devices = []string{"../x"} },
		"port-range:":                func(p *results.Plan) { p.Network.PortRange = "9-1" },
	} {
		plan := validPlan()
		damage(&plan)
		if err := Validate(&plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhateverASettingAcceptsIsValid(t *testing.T) {
	for _, setting := range All {
		accepted := 0
		texts := []string{"0", "2", "2,4", "2:64", "0-8191", "1.5", "1h30m", "mlx5_0:1", "1024", "0x8001", "A=b,c", "5-9"}
		for _, text := range append(texts, setting.Words...) {
			plan := validPlan()
			if setting.Set(&plan, text) != nil {
				continue
			}
			accepted++
			if err := Validate(&plan); err != nil {
				t.Errorf("--%s %s: %v", setting.Flag, text, err)
			}
		}
		if accepted == 0 {
			t.Errorf("--%s took none of the values", setting.Flag)
		}
	}
}

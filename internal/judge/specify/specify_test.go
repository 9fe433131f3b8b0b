package specify

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/setup"
	"github.com/mpibench/mpibench/internal/read/spec"
	"github.com/mpibench/mpibench/results"
)

// addHost adds a host with rails of one rate, and returns their rows.
func addHost(r *results.Result, rails, mbit int, firmware string, random *rand.Rand) (rows []health.Port) {
	name := fmt.Sprint("n", len(r.Hosts)+1)
	h := results.Host{Name: name + "-ib", Setup: &results.Setup{Hostname: name}, Interfaces: []results.Interface{
		{Name: "eno1", Kind: "ethernet", State: "up", MTU: 1500, Addresses: []string{"10.0.0.1/24"}},
		{Name: "docker0", Kind: "bridge", State: "up", Addresses: []string{"172.30.0.1/16"}},
	}}
	for rail := range rails {
		port := results.RDMAPort{
			Device: fmt.Sprint("mlx5_", rail), Port: 1, State: "active", SpeedMbit: mbit, Firmware: firmware,
			PCI: results.PCI{SpeedGT: 16, Lanes: 16, MaxSpeedGT: 32, MaxLanes: 16},
		}
		h.RDMAPorts = append(h.RDMAPorts, port)
		rate := func() float64 { return float64(mbit) * (0.9 + 0.05*random.Float64()) }
		rows = append(rows, health.Port{Host: h.Name, Device: port.Name(), SendMbit: rate(), ReceiveMbit: rate(), LatencyMicroseconds: 1 + random.Float64()})
	}
	r.Hosts = append(r.Hosts, h)
	return rows
}

func written(t *testing.T, r *results.Result, rows []health.Port) *spec.Spec {
	t.Helper()
	var text strings.Builder
	if err := write(&text, r, rows); err != nil {
		t.Fatal(err)
	}
	r.Specification = &results.Specification{Text: text.String()}
	s, err := spec.Parse(r.Specification)
	if err != nil {
		t.Fatalf("%v in\n%s", err, &text)
	}
	return s
}

func TestHostsThatAreAlikeGiveOneGroupForAnyHost(t *testing.T) {
	r, random := &results.Result{}, rand.New(rand.NewPCG(1, 1))
	s := written(t, r, append(addHost(r, 8, 400000, "28.40", random), addHost(r, 8, 400000, "28.41", random)...))
	group := s.GroupOf(results.Host{Name: "new"})
	if group == nil || len(group.Ports) != 2 || !strings.Contains(r.Specification.Text, "name: mlx5_[0-7]:1") {
		t.Fatal(r.Specification.Text)
	}
	rail := group.Ports[1]
	if !rail.AllowsFirmware("28.40") || !rail.AllowsFirmware("28.41") || rail.LeastBandwidthMbit() < 320000 || rail.MostLatency() > 5*time.Microsecond {
		t.Error(r.Specification.Text)
	}
}

func TestHostsMeetTheSpecificationThatTheyGave(t *testing.T) {
	for seed := range uint64(100) {
		r, random := &results.Result{Doctor: &results.Doctor{}}, rand.New(rand.NewPCG(seed, 2))
		var rows []health.Port
		for range 1 + random.IntN(6) {
			mbit, firmware := []int{2500, 103125, 400000}[random.IntN(3)], []string{"4.40", "1.2, 0x80", "yes", "a: #b"}[random.IntN(4)]
			rows = append(rows, addHost(r, 1+random.IntN(2), mbit, firmware, random)...)
		}
		s := written(t, r, rows)
		for _, check := range setup.Checks(r) {
			if check.Name == "Specification" && (check.Findings != nil || check.Seen == "") {
				t.Fatalf("seed %d: %+v from\n%s", seed, check, r.Specification.Text)
			}
		}
		for _, row := range rows {
			want, _ := s.Expect(results.Host{Name: strings.TrimSuffix(row.Host, "-ib")}, row.Device)
			least := want.LeastBandwidthMbit()
			if least > min(row.SendMbit, row.ReceiveMbit) || least < 0.8*row.SendMbit || want.MostLatency().Seconds() < row.LatencyMicroseconds/1e6 {
				t.Fatalf("seed %d: %+v against\n%s", seed, row, r.Specification.Text)
			}
		}
	}
}

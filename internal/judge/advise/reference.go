package advise

import (
	"github.com/mpibench/mpibench/internal/base/suggest"
	"github.com/mpibench/mpibench/internal/read/workload"
)

// Reference is a published network, for those who cannot measure one.
type Reference struct {
	Name, Title, Source string
	LineGbit            float64
	// LatencyMicroseconds and BandwidthMBPerS are osu_latency and osu_bw at 8 B, 16 B and so on to 4 MiB.
	LatencyMicroseconds, BandwidthMBPerS [20]float64
	medium                               medium
}

const (
	awsSource    = "OSU with Intel MPI; github.com/JiaweiZhuang/aws-mpi-benchmark at 3d6207f, MIT licence"
	alaskaSource = "OSU with Open MPI 4 and UCX; github.com/stackhpc/hpc-tests at f735aa2, Apache-2.0 licence"
	azureSource  = "OSU, median of 28 pairs; github.com/converged-computing/performance-study at 6f3df68, MIT licence"
)

// DefaultReference names the reference that fills a role which the user left open.
func DefaultReference(role Role) string {
	return map[Role]string{Standard: "aws-c5n-tcp", RDMA: "infiniband-100"}[role]
}

// References lists the published networks. docs/cost-model.md names the file behind each.
func References() []Reference {
	return []Reference{
		{
			Name: "aws-c5n-tcp", Title: "TCP on AWS c5n.18xlarge", Source: awsSource, LineGbit: 100, medium: tcpMedium,
			LatencyMicroseconds: [...]float64{34.8, 34.9, 36, 35.9, 35.9, 37.7, 48.2, 57.8, 44.6, 46.7, 49, 51, 68.8, 91.6, 120, 221, 295, 620, 1030, 2820},
			BandwidthMBPerS:     [...]float64{1.58, 3.15, 6.25, 12.5, 24.9, 29.9, 58.7, 84.4, 169, 322, 592, 1000, 1180, 1170, 1180, 1180, 1180, 1180, 1180, 1180},
		},
		{
			Name: "aws-c5n-efa", Title: "EFA on AWS c5n.18xlarge", Source: awsSource, LineGbit: 100, medium: rdmaMedium,
			LatencyMicroseconds: [...]float64{16.1, 16.2, 16.2, 16.2, 16.2, 16.3, 16.5, 17, 17.5, 19.2, 22.5, 59.7, 66.5, 75.8, 90.9, 164, 320, 626, 1190, 2340},
			BandwidthMBPerS:     [...]float64{5.09, 10.2, 19.4, 41.5, 77.8, 172, 289, 618, 1200, 2460, 4460, 4660, 6320, 7400, 7980, 8840, 8770, 9150, 8710, 8250},
		},
		{
			Name: "roce-25", Title: "25 Gbit/s RoCE", Source: alaskaSource, LineGbit: 25, medium: rdmaMedium,
			LatencyMicroseconds: [...]float64{1.38, 1.39, 1.43, 1.48, 1.58, 2.08, 2.29, 2.79, 3.72, 5.66, 7.92, 10.6, 16, 26.9, 48.9, 92.2, 178, 350, 692, 1380},
			BandwidthMBPerS:     [...]float64{42.7, 85.4, 169, 338, 648, 1070, 1710, 2200, 2560, 2720, 2870, 2960, 2990, 3010, 3020, 3020, 3020, 3060, 3060, 3060},
		},
		{
			Name: "infiniband-100", Title: "100 Gbit/s InfiniBand", Source: alaskaSource, LineGbit: 100, medium: rdmaMedium,
			LatencyMicroseconds: [...]float64{1.02, 1.03, 1.1, 1.15, 1.22, 1.69, 1.81, 2.04, 2.39, 3.17, 4.43, 6.09, 8.01, 11.2, 17.4, 26, 47.8, 91.9, 179, 351},
			BandwidthMBPerS:     [...]float64{60.4, 121, 236, 464, 884, 1340, 2270, 3640, 7310, 9660, 10900, 11500, 11700, 11900, 12100, 12100, 12200, 12200, 12200, 12200},
		},
		{
			Name: "infiniband-200", Title: "200 Gbit/s InfiniBand on Azure", Source: azureSource,
			LineGbit: 200, medium: rdmaMedium,
			LatencyMicroseconds: [...]float64{1.57, 1.57, 1.74, 1.78, 1.82, 2.33, 2.44, 2.6, 2.76, 3.48, 4, 5.3, 6.81, 8.95, 13.7, 17.2, 27.8, 49.4, 92.4, 177},
			BandwidthMBPerS:     [...]float64{32.5, 64.5, 129, 247, 492, 939, 1760, 3350, 6020, 9120, 13600, 19000, 21800, 23300, 24000, 24400, 24500, 24600, 24700, 24700},
		},
	}
}

// FromReference returns a published network.
func FromReference(name string) (*Network, error) {
	var names []string
	for _, r := range References() {
		names = append(names, r.Name)
		if r.Name != suggest.Tidy(name) {
			continue
		}
		n := &Network{Name: r.Title + " (reference)", Source: r.Source, Origin: workload.Assumed, medium: r.medium}
		n.lineRate = r.LineGbit * 1e9 / 8
		for i, latency := range r.LatencyMicroseconds {
			bytes := float64(int(8) << i)
			n.pingPong = append(n.pingPong, curvePoint{bytes, exactly(latency / 1e6)})
			n.streaming = append(n.streaming, curvePoint{bytes, exactly(bytes / 1e6 / r.BandwidthMBPerS[i])})
		}
		return n, nil
	}
	_, err := suggest.Choose("reference network", name, names)
	return nil, err
}

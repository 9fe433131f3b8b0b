//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/mpibench/mpibench/internal/base/stats"
)

// growth is each round's figures on one number of hosts.
type growth struct {
	hosts                     int
	startUp, whole, megabytes []float64
	peers                     int
}

// noise is how far above linear a measured growth may lie.
const noise = 1.15

func scale(counts []int) error {
	rows := make([]growth, len(counts))
	for range *rounds {
		for i, hosts := range counts {
			if err := rows[i].measure(hosts); err != nil {
				return err
			}
		}
	}
	fmt.Println("| Hosts | Start-up (s) | Whole run (s) | Coordinator's memory (MB) | Most connections of a rank |")
	fmt.Println("|---|---|---|---|---|")
	var missed error
	for _, row := range rows {
		fmt.Printf("| %d | %.2f | %.2f | %.0f | %d |\n",
			row.hosts, stats.Median(row.startUp), stats.Median(row.whole), stats.Median(row.megabytes), row.peers)
		// The allreduce has a partner in each round, and the barrier between calls has two.
		if float64(row.peers) > 3*math.Ceil(math.Log2(float64(row.hosts))) {
			missed = errors.Join(missed, fmt.Errorf("MISSED: too many connections on %d hosts", row.hosts))
		}
	}
	first, last := rows[0], rows[len(rows)-1]
	hosts := float64(last.hosts) / float64(first.hosts)
	startUp := stats.Median(last.startUp) / stats.Median(first.startUp)
	memory := stats.Median(last.megabytes) / stats.Median(first.megabytes)
	fmt.Printf("\n%.1f times the hosts took %.1f times as long to start, and %.1f times the memory.\n",
		hosts, startUp, memory)
	if max(startUp, memory) > noise*hosts {
		missed = errors.Join(missed, errors.New("MISSED: growth is faster than linear"))
	}
	return missed
}

func (g *growth) measure(hosts int) error {
	r, err := mpibench(hosts,
		"--probe", "allreduce", "--sizes", "8", "--iterations", "10", "--repeats", "1", "--budget", "1s")
	if err != nil {
		return err
	}
	if !r.Complete || len(r.Points) != 1 || r.Points[0].Hosts != hosts || len(r.Points[0].Samples) == 0 {
		return fmt.Errorf("the allreduce did not run on %d hosts", hosts)
	}
	g.hosts = hosts
	g.startUp = append(g.startUp, r.Launches[0].Started.Sub(r.began).Seconds())
	g.whole = append(g.whole, r.took.Seconds())
	g.megabytes = append(g.megabytes, r.megabytes)
	for _, rank := range r.Launches[0].Ranks {
		g.peers = max(g.peers, rank.Peers)
	}
	return nil
}

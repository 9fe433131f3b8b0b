package setup

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestEveryHostIsTriedByAsManyAsItTries(t *testing.T) {
	for count, want := range map[int]int{1: 0, 2: 1, 16: 15, 17: 5, 4096: 12} {
		tried := make([]int, count)
		for host := range count {
			peers := peersOf(host, count)
			if len(peers) != want || slices.Contains(peers, host) {
				t.Fatalf("host %d of %d tries %v", host, count, peers)
			}
			for _, peer := range peers {
				tried[peer]++
			}
		}
		if slices.Min(tried) != want {
			t.Errorf("of %d hosts, one is tried by %d", count, slices.Min(tried))
		}
	}
}

func TestTheTrueOffsetIsWithinTheUncertainty(t *testing.T) {
	const offset, clockReads = -90 * time.Second, 5 * time.Millisecond
	clock := clockOffset(func() (time.Time, error) {
		theirs := time.Now().Round(0).Add(offset)
		time.Sleep(10 * time.Millisecond) // all the delay is on the way back
		return theirs, nil
	})
	if (clock.Offset-offset).Abs() > clock.Uncertainty+clockReads || clock.Uncertainty < 5*time.Millisecond {
		t.Errorf("got %+v", clock)
	}
	if clock := clockOffset(func() (time.Time, error) { return time.Time{}, errors.New("lost") }); clock != nil {
		t.Errorf("a lost host has the clock %+v", clock)
	}
}

func TestMPIVersions(t *testing.T) {
	for text, want := range map[string]string{
		"mpirun (Open MPI) 4.1.4\n\nReport bugs":                                 "Open MPI 4.1.4",
		"HYDRA build details:\n    Version:      4.0.2\n    Release Date:":       "Hydra 4.0.2",
		"Intel(R) MPI Library for Linux* OS, Version 2021.17 Build 1 (id: 0000)": "Intel MPI 2021.17",
		"slurm 22.05": "",
	} {
		if got := mpiVersion(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

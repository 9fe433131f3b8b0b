//go:build !windows

package setup

import "github.com/mpibench/mpibench/results"

func readMSMPI(*results.Setup) {}

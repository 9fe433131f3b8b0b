//go:build !linux

package fabric

import "github.com/mpibench/mpibench/results"

func liveInterfaces() []results.Interface { return nil }

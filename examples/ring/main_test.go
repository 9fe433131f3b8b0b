package main

import (
	"testing"

	"github.com/mpibench/mpibench/probes/probetest"
)

func TestRing(t *testing.T) { probetest.Check(t, "ring") }

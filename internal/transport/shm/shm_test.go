package shm

import (
	"testing"

	"github.com/mpibench/mpibench/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, Driver.Open)
}

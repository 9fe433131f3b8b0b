package probes

import (
	"slices"
	"testing"

	"github.com/mpibench/mpibench/internal/schedule"
)

func TestTheHalosGridIsAsEvenAsItCanBe(t *testing.T) {
	for ranks, want := range map[int][3]int{2: {1, 1, 2}, 8: {2, 2, 2}, 12: {2, 2, 3}, 13: {1, 1, 13}, 1024: {8, 8, 16}} {
		if got := gridOf(ranks); got != want {
			t.Errorf("%d ranks: got %v, want %v", ranks, got, want)
		}
	}
	if got, want := neighbours(0, 27), []int{2, 1, 6, 3, 18, 9}; !slices.Equal(got, want) {
		t.Errorf("a corner's neighbours are %v, want %v", got, want)
	}
}

func TestUnevenBlocksCarryAsManyBytesAsEvenOnes(t *testing.T) {
	const size = 101
	for ranks := 2; ranks < 10; ranks++ {
		var blocks []int
		total := 0
		for to := 1; to < ranks; to++ {
			blocks = append(blocks, schedule.UnevenBlock(size, 0, to, ranks))
			total += blocks[to-1]
		}
		if total != (ranks-1)*size || ranks > 2 && slices.Min(blocks) == slices.Max(blocks) {
			t.Errorf("%d ranks send %v", ranks, blocks)
		}
	}
}

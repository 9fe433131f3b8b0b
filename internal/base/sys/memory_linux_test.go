package sys

import "testing"

func TestPagesAreThoseOfTheMappingAroundTheBuffers(t *testing.T) {
	const maps = `1000-2000 rw-p 00000000 00:00 0
Rss:                   4 kB
AnonHugePages:         0 kB
200000-800000 rw-p 00000000 00:00 0
Rss:                4100 kB
AnonHugePages:      4096 kB
VmFlags: rd wr mr
800000-900000 rw-p 00000000 00:00 0    [heap]
Rss:                   8 kB
`
	if resident, huge := residentAt(maps, 0x400000); resident != 4100 || huge != 4096 {
		t.Errorf("got %d KiB, %d of them huge", resident, huge)
	}
}

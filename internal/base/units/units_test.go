package units

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int{
		"0": 0, "8": 8, " 8 B ": 8, "1KiB": 1024, "64k": 65536, "1.5 mib": 3 << 19, "1MB": 1e6, "1.1kB": 1100, "1G": 1 << 30, "2 bytes": 2,
	} {
		if got, err := ParseBytes(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v, want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "KiB", "-8", "1.5", "1e3", "0x10", "NaN", "1,024", "8 bits", "1..2", "99999999999999999999"} {
		if got, err := ParseBytes(text); err == nil {
			t.Errorf("%q: got %d, want an error", text, got)
		}
	}
}

func TestParseBitRate(t *testing.T) {
	for text, want := range map[string]float64{
		"23Gbit/s": 23000, "200mbit": 200, "100 Gbps": 1e5, "25G": 25000, "1Gb/s": 1000, "1GB/s": 8000, "2900MB/sec": 23200,
		"1MiB/s": 8.388608, "0.5 GBIT/S": 500, "10 Mbits/sec": 10, "1 MBytes/s": 8, "1MBps": 8,
	} {
		if got, err := ParseBitRate(text); math.Abs(got-want) > 1e-9 || err != nil {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "23", "23/s", "0Gbit/s", "-1G", "fast", "1 Gbit/h", "1,5Gbit/s"} {
		if got, err := ParseBitRate(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		size := r.IntN(2000) << r.IntN(21)
		if got, err := ParseBytes(Bytes(size)); got != size || err != nil {
			t.Fatalf("%d, as %q: got %d, %v", size, Bytes(size), got, err)
		}
		rate := math.Pow(10, 5.9*r.Float64())
		if got, err := ParseBitRate(BitRate(rate)); math.Abs(got/rate-1) > 0.005 || err != nil {
			t.Fatalf("%v, as %q: got %v, %v", rate, BitRate(rate), got, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{Bytes(0), "0 B"}, {Bytes(1536), "1536 B"}, {Bytes(64 << 10), "64 KiB"}, {Bytes(1 << 30), "1 GiB"},
		{Number(0), "0"}, {Number(0.08624), "0.0862"}, {Number(9.996), "10.0"}, {Number(999.6), "1,000"},
		{Number(26712.4), "26,712"}, {Number(-123456), "-123,456"},
		{Digits(1234567.89, 7), "1234568"}, {Digits(8.6e-8, 7), "0.000000086"}, {Digits(0.1+0.2, 7), "0.3"},
		{BitRate(957), "957 Mbit/s"}, {BitRate(25000), "25 Gbit/s"}, {BitRate(999.7), "1 Gbit/s"}, {BitRate(100), "100 Mbit/s"},
		{Count(1, "rank"), "1 rank"}, {Count(0, "rank"), "0 ranks"}, {Count(3, "launch"), "3 launches"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90": 90 * time.Second, " 0.5 ": 500 * time.Millisecond, "0": 0, "1h30m": 90 * time.Minute,
		"1 Hour 30 mins": 90 * time.Minute, "2 days": 48 * time.Hour, "2.5us": 2500, "2.5 \u00b5s": 2500, "3ms": 3e6,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "s", "-1s", "1h30", "1:30", "1,5h", "1..5s", "NaN", "5 weeks", "40000d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestEveryPrintedDurationReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := time.Duration(random.Int64N(1 << random.IntN(50)))
		if got, err := ParseDuration(want.String()); got != want || err != nil {
			t.Fatalf("%v was read as %v, %v", want, got, err)
		}
	}
}

func TestSharesAndPercentages(t *testing.T) {
	const refused = -1
	for text, want := range map[string]struct{ share, percent float64 }{
		"50%": {0.5, 50}, "0.5 %": {0.005, 0.5}, "0.5": {0.5, refused}, "5": {refused, 5}, "100%": {1, refused},
		"0": {0, refused}, "-5%": {refused, refused}, "NaN": {refused, refused}, "Inf%": {refused, refused},
	} {
		if got, err := ParseShare(text); (err != nil) != (want.share == refused) || err == nil && got != want.share {
			t.Errorf("the share %q: got %v, %v", text, got, err)
		}
		if got, err := ParsePercent(text); (err != nil) != (want.percent == refused) || err == nil && got != want.percent {
			t.Errorf("the percentage %q: got %v, %v", text, got, err)
		}
	}
}

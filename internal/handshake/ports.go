package handshake

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"

	"github.com/mpibench/mpibench/internal/base/sys"
)

// Ports is a range of ports that a firewall lets through. The zero value means any.
type Ports struct{ Low, High int }

// ParsePorts reads "LOW-HIGH", "LOW:HIGH" or a single port. Empty text means any.
func ParsePorts(text string) (Ports, error) {
	if strings.TrimSpace(text) == "" {
		return Ports{}, nil
	}
	first, last, isRange := strings.Cut(strings.Replace(text, ":", "-", 1), "-")
	if !isRange {
		last = first
	}
	low, errLow := strconv.Atoi(strings.TrimSpace(first))
	high, errHigh := strconv.Atoi(strings.TrimSpace(last))
	if errLow != nil || errHigh != nil || low < 1 || high < low || high > 65535 {
		return Ports{}, fmt.Errorf("%q is not a range of ports; write it as 50000-50100", text)
	}
	return Ports{low, high}, nil
}

// Listen listens for TCP on a free port of the range. An empty host means every address.
func (p Ports) Listen(host string) (net.Listener, error) { return p.listen(host, nil) }

func (p Ports) listen(host string, control controlFunc) (listener net.Listener, err error) {
	config := net.ListenConfig{Control: control}
	config.SetMultipathTCP(false) // Go listens with MPTCP unless told not to, and applications do not
	err = p.Try(host, func(address string) (err error) {
		listener, err = config.Listen(context.Background(), "tcp", address)
		return err
	})
	return listener, err
}

// Try calls bind with HOST:PORT for ports of the range, until one is not in use.
func (p Ports) Try(host string, bind func(address string) error) error {
	count := p.High - p.Low + 1
	first := rand.IntN(count) // so that ranks which start together do not race for the same ones
	for i := range count {
		err := bind(net.JoinHostPort(host, strconv.Itoa(p.Low+(first+i)%count)))
		if !sys.IsPortTaken(err) {
			return err
		}
	}
	return fmt.Errorf("ports %d-%d are all in use; widen --port-range", p.Low, p.High)
}

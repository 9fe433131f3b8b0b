package results

import "github.com/mpibench/mpibench/internal/base/counter"

// Trouble reports whether a rise in the counter means damaged, lost or repeated packets, or a link that failed.
func (c Counter) Trouble() bool { return counter.Of(c.Name).IsTrouble() }

// Congestion reports whether a rise in the counter means that a sender had to wait or a receiver fell behind.
// It can rise on healthy hardware: rx_dropped also counts frames of protocols that the host does not speak.
func (c Counter) Congestion() bool { return counter.Of(c.Name) == counter.Congestion }

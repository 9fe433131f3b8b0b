// Package hostlist reads sets of hosts as users and batch systems write them, and prints them compactly.
package hostlist

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"
)

// maxHosts bounds a list, so that a slip such as n[1-999999999] is refused before it is expanded.
const maxHosts = 65536

const (
	maxNameBytes = 253 // as in DNS
	maxSlots     = 1 << 20
)

var errTooMany = fmt.Errorf("more than %d hosts, which is the limit", maxHosts)

// Host is one machine of a list.
type Host struct {
	Name string
	// User is the account to log in to, where it was given.
	User string
	// Slots is how many processes the host is meant to take, or 0 where nothing says.
	Slots int
}

// Names returns the hosts' names, in order.
func Names(hosts []Host) []string {
	var names []string
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	return names
}

// A word of this form is neither an option to a program nor code to a shell.
var plainWord = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// Check refuses a name or user that could be taken for anything else on a command line.
func (h Host) Check() error {
	if len(h.Name) > maxNameBytes {
		return fmt.Errorf("%.30q... is longer than a host name can be", h.Name)
	}
	if address, err := netip.ParseAddr(h.Name); !plainWord.MatchString(h.Name) && (err != nil || address.Zone() != "") {
		return fmt.Errorf("%q is not a host name; use letters, digits, '.', '-' and '_', and no '-' in front", h.Name)
	}
	if h.User != "" && !plainWord.MatchString(h.User) {
		return fmt.Errorf("%.60q is not a user name", h.User)
	}
	return nil
}

// list gathers hosts in order of first mention. A host that is named again gains slots.
type list struct {
	hosts    []Host
	index    map[string]int
	mentions int
}

// maxMentions allows a file with a line for each slot, and bounds the work of expanding ranges.
const maxMentions = 32 * maxHosts

func (l *list) add(host Host) error {
	if l.mentions++; l.mentions > maxMentions {
		return fmt.Errorf("more than %d entries, which is the limit", maxMentions)
	}
	key := strings.ToLower(host.Name)
	if i, seen := l.index[key]; seen {
		known := &l.hosts[i]
		if host.User != known.User {
			return fmt.Errorf("%s is listed for two different users; keep one", known.Name)
		}
		known.Slots = min(max(known.Slots, 1)+max(host.Slots, 1), maxSlots)
		return nil
	}
	if err := host.Check(); err != nil {
		return err
	}
	if len(l.hosts) == maxHosts {
		return errTooMany
	}
	if l.index == nil {
		l.index = map[string]int{}
	}
	l.index[key] = len(l.hosts)
	l.hosts = append(l.hosts, host)
	return nil
}

func (l *list) result() ([]Host, error) {
	if len(l.hosts) == 0 {
		return nil, errors.New("names no host")
	}
	return l.hosts, nil
}

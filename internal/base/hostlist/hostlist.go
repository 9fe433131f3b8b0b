// Package hostlist reads sets of hosts as users and batch systems write them, and prints them compactly.
package hostlist

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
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
	Login
	// Slots is how many processes the host is meant to take, or 0 where nothing says.
	Slots int
}

// Login says how to log in to a host, where that was given.
type Login struct {
	User string
	Port int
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
	excluded map[string]bool
	mentions int
}

// maxMentions allows a file with a line for each slot, and bounds the work of expanding ranges.
const maxMentions = 32 * maxHosts

// add adds a host. A name with ^ in front is left out of the result, wherever else it is listed.
func (l *list) add(host Host) error {
	l.mentions++
	if l.mentions > maxMentions {
		return fmt.Errorf("more than %d entries, which is the limit", maxMentions)
	}
	if l.index == nil {
		l.index, l.excluded = map[string]int{}, map[string]bool{}
	}
	key := strings.ToLower(host.Name)
	if name, exclude := strings.CutPrefix(key, "^"); exclude {
		l.excluded[name] = true
		return Host{Name: name}.Check()
	}
	if i, seen := l.index[key]; seen {
		known := &l.hosts[i]
		if host.Login != known.Login {
			return fmt.Errorf("%s is listed for two different users or ports; keep one", known.Name)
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
	l.index[key] = len(l.hosts)
	l.hosts = append(l.hosts, host)
	return nil
}

func (l *list) result() ([]Host, error) {
	hosts := slices.DeleteFunc(l.hosts, func(host Host) bool { return l.excluded[strings.ToLower(host.Name)] })
	if len(hosts) == 0 {
		return nil, errors.New("names no host")
	}
	return hosts, nil
}

package hostlist

import (
	"errors"
	"slices"
	"strings"
)

// Exclude returns the hosts that a list does not name, and the list's names that match no host.
// A name without a domain also matches the host with one. It is an error to leave no host.
func Exclude(hosts []Host, list string) (kept []Host, unmatched []string, err error) {
	excluded, err := Parse(list)
	if err != nil {
		return nil, nil, err
	}
	matched := map[string]bool{}
	for _, host := range excluded {
		matched[strings.ToLower(host.Name)] = false
	}
	kept = slices.DeleteFunc(slices.Clone(hosts), func(host Host) bool {
		full := strings.ToLower(host.Name)
		names := []string{full}
		if short, _, _ := strings.Cut(full, "."); !isAddress(full) {
			names = append(names, short)
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			_, listed := matched[name]
			return !listed
		})
		for _, name := range names {
			matched[name] = true
		}
		return len(names) > 0
	})
	if len(kept) == 0 {
		return nil, nil, errors.New("it leaves no host; name the hosts to choose from with --hosts, --hostfile or --partition")
	}
	return kept, slices.DeleteFunc(Names(excluded), func(name string) bool { return matched[strings.ToLower(name)] }), nil
}

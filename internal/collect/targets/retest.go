package targets

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/base/hostlist"
	"github.com/mpibench/mpibench/internal/judge/health"
	"github.com/mpibench/mpibench/internal/judge/retest"
	"github.com/mpibench/mpibench/internal/read"
	"github.com/mpibench/mpibench/results"
)

// repeatedFlags decide what a check measures and expects, so a retest without them could pass a host that is not
// mended. Flags that name a program or a library are not among them, since a saved file must not choose what is run.
var repeatedFlags = strings.Fields(`interface device exclude-device path streams wait gid-index service-level
	traffic-class provider queue-pairs inline mtu pkey flow-label
	min-bandwidth soak skip switches host-network resource extra-network`)

// Retest chooses the hosts that did not pass the check saved at a path, and some that did. The new check, which has
// its own flags and command line, takes the saved one's specification and repeatedFlags where it has none.
func (c *Choice) Retest(path string, check *results.Result, flags *pflag.FlagSet, note func(string)) error {
	earlier, err := read.Result(path)
	if err != nil {
		return err
	}
	if earlier.Kind != results.KindCheck || earlier.Scan == nil {
		return fmt.Errorf("%s is of kind %s; give the result of a check", path, earlier.Kind)
	}
	if check.Specification == nil {
		check.Specification = earlier.Specification
	}
	earlier.Specification = check.Specification
	verdict := health.Judge(earlier)
	untested, err := c.leaveOutExcluded(&verdict, note)
	if err != nil {
		return err
	}
	suspects, peers, err := retest.Hosts(verdict)
	if err != nil {
		return err
	}
	c.Lists, c.Exclude = slices.Concat(suspects, peers), nil
	check.Scan.Required = retest.Ports(verdict)
	if len(untested) > 0 {
		check.Warn(results.Finding{
			Severity: results.SeverityWarn, Code: "not-retested", Hosts: untested,
			Message: "--exclude left " + hostlist.Compact(untested) + " out of this retest, which had not passed.",
			Advice:  "This verdict does not cover that. Keep it out of service.",
		})
	}
	repeated, err := repeatFlags(commandOf(earlier), flags)
	if err != nil {
		return fmt.Errorf("the command saved in %s cannot be repeated: %w", path, err)
	}
	check.Command = append(check.Command, repeated...)
	text := "Retesting " + hostlist.Compact(suspects)
	if len(peers) > 0 {
		text += ", with " + hostlist.Compact(peers) + " as peers"
	}
	if len(repeated) > 0 {
		text += ", and " + strings.Join(repeated, " ") + " as before"
	}
	note(text + ".")
	return nil
}

// leaveOutExcluded takes the excluded hosts out of a verdict's lists, and returns those that had not passed.
func (c *Choice) leaveOutExcluded(v *health.Verdict, note func(string)) ([]string, error) {
	var all []hostlist.Host
	for _, name := range v.Hosts {
		all = append(all, hostlist.Host{Name: name})
	}
	kept, err := c.withoutExcluded(all, note)
	if err != nil {
		return nil, err
	}
	isKept := map[string]bool{}
	for _, host := range kept {
		isKept[host.Name] = true
	}
	isExcluded := func(host string) bool { return !isKept[host] }
	suspects := slices.Concat(v.Failing, v.Undecided)
	v.Passed, v.Failing, v.Undecided = slices.DeleteFunc(v.Passed, isExcluded),
		slices.DeleteFunc(v.Failing, isExcluded), slices.DeleteFunc(v.Undecided, isExcluded)
	if len(suspects) > 0 && len(v.Failing)+len(v.Undecided) == 0 {
		return nil, errors.New("--exclude names every host that did not pass, which leaves nothing to retest")
	}
	return slices.DeleteFunc(suspects, func(host string) bool { return isKept[host] }), nil
}

// commandOf returns a check's command line. The first release saved none, but did save these settings.
func commandOf(r *results.Result) []string {
	if r.Command != nil {
		return r.Command
	}
	var command []string
	if r.Scan.Path != "" {
		command = append(command, "--path", string(r.Scan.Path))
	}
	if r.Scan.Soak > 0 {
		command = append(command, "--soak", r.Scan.Soak.String())
	}
	if r.Scan.MinBandwidthMbit > 0 {
		command = append(command, "--min-bandwidth", fmt.Sprintf("%fMbit/s", r.Scan.MinBandwidthMbit))
	}
	return command
}

// repeatFlags sets those of the repeatedFlags that the command has and the user did not give, and returns them.
func repeatFlags(command []string, flags *pflag.FlagSet) (repeated []string, err error) {
	saved := pflag.NewFlagSet("saved", pflag.ContinueOnError)
	saved.ParseErrorsAllowlist.UnknownFlags = true
	for _, name := range repeatedFlags {
		if !flags.Changed(name) {
			saved.String(name, "", "")
			saved.Lookup(name).NoOptDefVal = flags.Lookup(name).NoOptDefVal // a switch takes no value
		}
	}
	err = saved.ParseAll(command, func(flag *pflag.Flag, value string) error {
		repeated = append(repeated, "--"+flag.Name+"="+value)
		return flags.Set(flag.Name, value)
	})
	return repeated, err
}

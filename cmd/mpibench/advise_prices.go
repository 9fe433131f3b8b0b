package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mpibench/mpibench/internal/base/units"
	"github.com/mpibench/mpibench/internal/judge/advise"
)

// priceFlags hold zero where they were not given.
type priceFlags struct {
	standardPrice, rdmaPrice, standardPurchase, rdmaPurchase float64
	licence, lifetime, utilisation, cpuSpeed                 float64
	deadline                                                 time.Duration
}

func addPriceFlags(cmd *cobra.Command) *priceFlags {
	f, flags := new(priceFlags), cmd.Flags()
	number := func(into *float64, name, usage string, parse func(string) (float64, error)) {
		flags.Func(name, usage, func(text string) (err error) {
			if *into, err = parse(text); err == nil && *into == 0 && into != &f.licence {
				err = errors.New("it must be above 0")
			}
			return err
		})
	}
	number(&f.standardPrice, "standard-price", "`price` of a standard node for an hour, in any currency", units.ParseAmount)
	number(&f.rdmaPrice, "rdma-price", "`price` of an RDMA node for an hour", units.ParseAmount)
	number(&f.licence, "licence-cost", "`cost` of licences, or whatever else is paid alike on both, for a node-hour", units.ParseAmount)
	number(&f.standardPurchase, "standard-purchase", "`price` to buy a standard node, with its share of the network", units.ParseAmount)
	number(&f.rdmaPurchase, "rdma-purchase", "`price` to buy an RDMA node, with its share of the network", units.ParseAmount)
	number(&f.lifetime, "lifetime-years", "`years` that a bought node serves (default 5)", units.ParseAmount)
	number(&f.utilisation, "utilisation", "`share` of that time in which it runs jobs (default 80%)", units.ParseShare)
	number(&f.cpuSpeed, "rdma-cpu-speed", "`ratio` of an RDMA node's compute speed to a standard node's (default 1)", units.ParseAmount)
	flags.Func("deadline", "longest `time` that the job may take, such as 6h", func(text string) (err error) {
		if f.deadline, err = units.ParseDuration(text); err == nil && f.deadline == 0 {
			err = errors.New("it must be above 0")
		}
		return err
	})
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.NewReplacer("license", "licence", "utilization", "utilisation").Replace(name))
	})
	return f
}

func (f *priceFlags) prices() (advise.Prices, error) {
	hourly, purchase := f.standardPrice+f.rdmaPrice > 0, f.standardPurchase+f.rdmaPurchase > 0
	if hourly && purchase {
		return advise.Prices{}, errors.New("give prices for an hour (--standard-price, --rdma-price) or to buy (--standard-purchase, --rdma-purchase), not both")
	}
	return advise.Prices{
		Standard: cmp.Or(f.standardPrice, f.standardPurchase), RDMA: cmp.Or(f.rdmaPrice, f.rdmaPurchase), Purchase: purchase,
		Licence: f.licence, LifetimeYears: f.lifetime, Utilisation: f.utilisation,
	}, nil
}

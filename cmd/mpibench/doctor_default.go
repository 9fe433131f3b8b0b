//go:build !linux

package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mpibench/mpibench/internal/store"
	"github.com/mpibench/mpibench/results"
)

// doctorSite has no flags where hosts cannot be examined.
type doctorSite struct{}

func addDoctorSite(*cobra.Command) *doctorSite { return &doctorSite{} }

func (*doctorSite) wanted() bool { return false }

func (*doctorSite) examine(context.Context, *store.Output, *results.Result, func(error) error) error {
	return errors.New("hosts can be examined only from Linux; here doctor checks only --azure-pool")
}

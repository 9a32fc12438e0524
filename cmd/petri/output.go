package main

import (
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/report"
)

func addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("json", false, "print JSON Lines (default: unless the output is a terminal)")
}

func wantsJSON(cmd *cobra.Command) bool {
	if flag := cmd.Flags().Lookup("json"); flag != nil && flag.Changed {
		return flag.Value.String() == "true"
	}
	return !report.IsTerminal(cmd.OutOrStdout())
}

// printRecords prints a table for people, or JSON Lines for programs.
func printRecords[T any](cmd *cobra.Command, records []T, heading string, cells func(T) []any) error {
	if wantsJSON(cmd) {
		return report.JSON(cmd.OutOrStdout(), records...)
	}
	return report.Table(cmd.OutOrStdout(), records, heading, cells)
}

// printRecord prints names and values for people, or JSON for programs.
func printRecord(cmd *cobra.Command, record any, fields [][2]any) error {
	if wantsJSON(cmd) {
		return report.JSON(cmd.OutOrStdout(), record)
	}
	return report.Table(cmd.OutOrStdout(), fields, "", func(field [2]any) []any { return field[:] })
}

// printResults prints the envelopes that produce writes, and then the summary.
func printResults(cmd *cobra.Command, produce func(*report.Results) error) error {
	results := report.NewResults(cmd.OutOrStdout(), cmd.ErrOrStderr(), wantsJSON(cmd))
	err := produce(results)
	failed, finishErr := results.Finish(err != nil)
	switch {
	case err != nil:
		return err
	case finishErr == nil && failed > 0:
		return errItemsFailed
	}
	return finishErr
}

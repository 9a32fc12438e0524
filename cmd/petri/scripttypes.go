package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/runtimes/typescript"
)

func scriptTypesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "types",
		Short:   "Print TypeScript declarations of json, ctx and the helpers",
		Example: "  petri script types > petri.d.ts",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), typescript.Declarations)
			return err
		},
	}
}

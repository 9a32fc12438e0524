package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/fixtures"
)

func scriptTestCommand() *cobra.Command {
	var (
		sandbox sandboxFlags
		path    string
		update  bool
	)
	cmd := &cobra.Command{
		Use:   "test SCRIPT",
		Short: "Check a script file against the fixtures beside it",
		Long: `Run a script file on its fixtures, with no server, and show what differs.

The fixtures of price.js are in price.test.json, an array of objects:
  {"name": "...", "data": ..., "context": {...}, "now": "...", "output": ...}
Only data is needed. In place of output, "error" names the code that the item must
fail with. The clock and the random seed are the same on every run.`,
		Example: `  echo '[{"data": {"a": 1, "b": 2}}]' > sum.test.json
  petri script test sum.js --update
  petri script test sum.js`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job, err := sandbox.load(cmd, args[0])
			if err != nil {
				return err
			}
			file, err := fixtures.Read(cmp.Or(path, fixtures.PathFor(args[0])))
			if err != nil {
				return err
			}
			differing, err := file.Check(cmd.Context(), job, cmd.OutOrStdout())
			if err != nil {
				return err
			}
			if update && differing > 0 {
				if err := file.Save(); err != nil {
					return err
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "updated %d of %d in %s\n", differing, len(file.Fixtures), file.Path)
				return nil
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%d passed, %d failed\n", len(file.Fixtures)-differing, differing)
			if differing > 0 {
				return errItemsFailed
			}
			return nil
		},
	}
	sandbox.add(cmd.Flags())
	cmd.Flags().StringVar(&path, "fixtures", "", "`file` of fixtures (default: NAME.test.json beside the script)")
	cmd.Flags().BoolVar(&update, "update", false, "record what the script gives as what is expected")
	return cmd
}

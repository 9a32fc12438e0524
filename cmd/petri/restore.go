package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/cmd/petri/textfile"
)

func restoreCommand() *cobra.Command {
	var dataDir string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data directory's database from a backup",
		Long: `Make a data directory's database from the SQL that pg_dump printed, for this
version of Petri or an earlier one. FILE may be -, for standard input.
The directory must hold no database yet, and gets none unless the dump is whole.`,
		Example: `  pg_dump "$(cat ~/.local/share/petri/postgres/url)" > petri.sql
  petri restore petri.sql --data-dir restored`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := datadir.At(dataDir)
			if err != nil {
				return err
			}
			dump := os.Stdin
			if args[0] != "-" {
				if dump, err = os.Open(args[0]); err != nil {
					return err
				}
				defer dump.Close()
			}
			if err := dir.Restore(cmd.Context(), textfile.NewReader(dump)); err != nil {
				return fmt.Errorf("restore: %w", err)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "restored the database in", dir)
			return nil
		},
	}
	addDataDirFlag(cmd.Flags(), &dataDir)
	return cmd
}

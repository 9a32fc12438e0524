package main

import (
	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/datadir"
	"github.com/petri-run/petri/store"
)

// operatorCommand completes cmd as a command that works on the database itself.
func operatorCommand(cmd *cobra.Command, run func(cmd *cobra.Command, db *store.Store, args []string) error) *cobra.Command {
	var dataDir, url string
	addDataDirFlag(cmd.Flags(), &dataDir)
	cmd.Flags().StringVar(&url, "postgres", "", "`URL` of the database, in place of the data directory's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if url == "" {
			dir, err := datadir.At(dataDir)
			if err != nil {
				return err
			}
			var stop func()
			if url, stop, err = dir.Database(cmd.Context()); err != nil {
				return err
			}
			defer stop()
		}
		db, err := store.Open(cmd.Context(), url)
		if err != nil {
			return err
		}
		defer db.Close()
		return run(cmd, db, args)
	}
	return cmd
}

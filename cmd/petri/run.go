package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/cmd/petri/items"
	"github.com/petri-run/petri/cmd/petri/report"
)

const itemsHelp = `ITEMS is JSON Lines, one item's data a line, from a file or from standard input.
A .json file holds one item or an array of them.`

// inputFlags are the flags of the commands that read ITEMS.
type inputFlags struct {
	contextFile string
	now         time.Time
}

func (f *inputFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.contextFile, "context", "", "JSON `file` that every item sees as ctx")
	cmd.Flags().Var(timeFlag(&f.now), "now", "where the scripts' clock stands (default: the present)")
}

// open opens the items that the optional argument names, and reads their context.
func (f *inputFlags) open(cmd *cobra.Command, optional []string) (input *items.Input, context []byte, err error) {
	if context, err = items.ReadContext(f.contextFile); err != nil {
		return nil, nil, err
	}
	path := "-"
	if len(optional) > 0 {
		path = optional[0]
	} else if report.IsTerminal(cmd.InOrStdin()) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Type one JSON value a line, and Ctrl-D to end.")
	}
	input, err = items.Open(path, cmd.InOrStdin())
	return input, context, err
}

func runCommand() *cobra.Command {
	var (
		sandbox sandboxFlags
		in      inputFlags
		seed    uint64
		jobs    int
	)
	cmd := &cobra.Command{
		Use:   "run SCRIPT [ITEMS]",
		Short: "Run a script file over items, with no server",
		Long:  "Run a script file over items, in the same sandbox as a server, and print the\nresults in order.\n\n" + itemsHelp,
		Example: `  echo '{"a": 1, "b": 2}' | petri run sum.js
  petri run fit.py traces.jsonl --timeout 30s > results.jsonl`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			input, context, err := in.open(cmd, args[1:])
			if err != nil {
				return err
			}
			defer input.Close()
			job, err := sandbox.load(cmd, args[0])
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("seed") {
				seed = rand.Uint64()
			}
			if !cmd.Flags().Changed("now") {
				in.now = time.Now()
			}
			job.Workers, job.Item.Context, job.Item.Now, job.Item.Seed = cmp.Or(jobs, job.Workers), context, in.now, seed
			return printResults(cmd, func(results *report.Results) error {
				if results.ShowsProgress() && input.Repeatable() {
					go func() {
						total, _ := input.Count() // the run itself meets the same error
						results.SetTotal(total)
					}()
				}
				return job.Stream(cmd.Context(), input.Read, results)
			})
		},
	}
	sandbox.add(cmd.Flags())
	in.add(cmd)
	addJSONFlag(cmd)
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed of the scripts' random numbers (default: a random one)")
	cmd.Flags().IntVarP(&jobs, "jobs", "j", 0, "items to run at once (default: one per core, or eight with --allow-host)")
	return cmd
}

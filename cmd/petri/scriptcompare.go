package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/cmd/petri/local"
	"github.com/petri-run/petri/cmd/petri/report"
)

// shownChanges is how many items of each kind a terminal gets.
const shownChanges = 10

func scriptCompareCommand() *cobra.Command {
	var request api.CompareRequest
	var limits api.Limits
	var maxWait time.Duration
	cmd := remoteCommand(&cobra.Command{
		Use:   "compare NAME FILE",
		Short: "Run a file on a script's recent items, and show what would change",
		Long: `Run a file on the stored inputs of a script's recent items, with their original clock
and seed and with fetch denied. Show which outputs change and where, which failures
it mends, and which it adds. No stored outcome or version changes; the runs are billed.

The exit status is 1 if an item that had succeeded fails, or if any did not finish.`,
		Example: "  petri script compare price price.js && petri script push price price.js",
		Args:    arguments(2, 2),
	}, func(cmd *cobra.Command, petri *client.Client, args []string) error {
		file, err := local.ReadFile(args[1], limits)
		if err != nil {
			return err
		}
		if request.ScriptSpec, err = file.Spec(); err != nil {
			return err
		}
		request.Timeout = maxWait.Seconds()
		comparison, err := petri.Compare(cmd.Context(), args[0], request)
		if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Code == api.CodeCompileError {
			return file.Blame(problem.Code, problem.Line, problem.Detail)
		} else if err != nil {
			return err
		}
		return printComparison(cmd, comparison)
	})
	cmd.Flags().IntVar(&request.Items, "items", api.DefaultCompareItems, "how many of the newest items to take")
	cmd.Flags().StringVar(&request.Batch, "batch", "", "take items from the batch with this `ID` only")
	cmd.Flags().DurationVar(&maxWait, "max-wait", api.DefaultCompareSeconds*time.Second, "how long all of them may take")
	addLimitFlags(cmd.Flags(), &limits)
	return cmd
}

func printComparison(cmd *cobra.Command, c api.Comparison) (err error) {
	if wantsJSON(cmd) {
		err = report.JSON(cmd.OutOrStdout(), c)
	} else {
		err = printChanges(cmd.OutOrStdout(), c)
	}
	summary := fmt.Sprintf("%d compared: %d unchanged, %d changed, %d mended, %d broken, %d still failing",
		c.Items, c.Unchanged, c.Changed, c.Mended, c.Broken, c.StillFailing)
	if c.Items == 0 {
		summary = "nothing to compare with: no item of this script has a stored outcome"
	} else if c.Unfinished > 0 {
		summary += fmt.Sprintf(", %d unfinished; see --max-wait", c.Unfinished)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), summary)
	if err == nil && c.Broken+c.Unfinished > 0 {
		return errItemsFailed
	}
	return err
}

func printChanges(w io.Writer, c api.Comparison) error {
	var rows [][]any
	shown := map[api.ChangeKind]int{}
	for _, change := range c.Changes {
		kind := strings.ReplaceAll(string(change.Kind), "_", " ")
		switch shown[change.Kind]++; {
		case shown[change.Kind] <= shownChanges:
			row := []any{kind, change.Batch, change.Index}
			for _, detail := range describeChange(change) {
				rows, row = append(rows, append(row, detail)), []any{"", "", ""}
			}
		case shown[change.Kind] == shownChanges+1:
			rows = append(rows, []any{kind, fmt.Sprintf("and %d more", c.Count(change.Kind)-shownChanges), "", ""})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	err := report.Table(w, rows, "CHANGE\tBATCH\tINDEX\tDETAIL", func(row []any) []any { return row })
	if err != nil || len(c.Paths) == 0 {
		return err
	}
	fmt.Fprintln(w)
	return report.Table(w, c.Paths, "ITEMS\tCHANGED AT", func(p api.ChangedPath) []any { return []any{p.Items, cmp.Or(p.Path, "the output")} })
}

func describeChange(change api.Change) (details []string) {
	switch {
	case change.Error != nil:
		return []string{fmt.Sprintf("%.200s", change.Error)}
	case change.StoredError != nil:
		return []string{fmt.Sprintf("was %.200s", change.StoredError)}
	}
	for _, d := range change.Differences {
		details = append(details, fmt.Sprintf("%s: %s -> %s", cmp.Or(d.Path, "the output"), cmp.Or(d.Before, "(absent)"), cmp.Or(d.After, "(absent)")))
	}
	if change.More > 0 {
		details = append(details, fmt.Sprintf("and %d more", change.More))
	}
	return details
}

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The wide table has a column for each language, by the ending of its workloads.
var wideColumns = []struct{ language, ending string }{
	{"JSONLogic", ".json"}, {"wasm", ".c"}, {"JavaScript", ".js"}, {"TypeScript", ".ts"}, {"Python", ".py"}, {"R", ".R"},
}

var coreNames = map[int]string{1: "one core", 2: "two cores"}

// manyScripts is how many different scripts take turns in a mixed load.
const manyScripts = 1000

// A traffic is items for one workload, spread over some copies of its script.
type traffic struct {
	script string
	copies int
}

type wideRow struct {
	name  string
	cores int
	// kind and copies make a column's traffic.
	kind    string
	copies  int
	measure func(context.Context, *bench, traffic) (float64, error)
}

// wideRows is in the order of measuring, which restarts the server least.
func wideRows() []wideRow {
	rows := []wideRow{
		{"run, first item on a machine, ms", 2, "trip", 1, firstRunEver},
		{"run, one item, ms", 2, "trip", 1, oneRun},
		{"push, ms a script", 2, "trip", manyScripts, pushTime},
		{"single, first after a start, ms", 2, "trip", 1, afterStart(singleRuns)},
		{"batch, 1,000 scripts, first after a start, ms", 2, "trip", manyScripts, afterStart(waitedBatches)},
	}
	doors := []struct {
		name string
		door door
	}{{"run", localRun}, {"submit", submitAndWait}, {"batch", waitedBatches}, {"single", singleRuns}}
	for _, cores := range []int{2, 1} {
		for _, d := range doors {
			add := func(shape, kind string, copies int) {
				rows = append(rows, wideRow{fmt.Sprintf("%s, %s, %s, items/s", d.name, shape, coreNames[cores]), cores, kind, copies, warmRate(d.door)})
			}
			add("small", "trip", 1)
			add("large", "ledger", 1)
			if d.name != "run" { // it takes one script
				add("1,000 scripts", "trip", manyScripts)
			}
		}
	}
	return rows
}

// reportWide prints a Markdown table of the cells whose "LANGUAGE: ROW" matches.
func reportWide(ctx context.Context, b *bench, pattern *regexp.Regexp) (status int) {
	if err := b.emptyCache("cache"); err != nil {
		log.Print(err)
		return 2
	}
	rows := wideRows()
	table := [][]string{{""}, {"---"}}
	for _, row := range rows {
		table = append(table, []string{row.name})
	}
	for _, column := range wideColumns {
		table[0], table[1] = append(table[0], column.language), append(table[1], "--:")
		for i, row := range rows {
			name, cell := column.language+": "+row.name, ""
			if pattern.MatchString(name) && ctx.Err() == nil {
				figure, err := row.take(ctx, b, column.ending)
				if cell = number(figure); err != nil {
					status, cell = 2, "ERROR "+err.Error()
				}
				log.Printf("%-62s %s", name, cell)
			}
			table[2+i] = append(table[2+i], cell)
		}
	}
	for _, line := range table {
		if slices.ContainsFunc(line[1:], func(cell string) bool { return cell != "" }) {
			fmt.Printf("| %s |\n", strings.Join(line, " | "))
		}
	}
	return status
}

func (r wideRow) take(ctx context.Context, b *bench, ending string) (float64, error) {
	if err := b.useCores(ctx, r.cores); err != nil {
		return 0, err
	}
	return r.measure(ctx, b, traffic{r.kind + ending, r.copies})
}

// useCores confines this program, and so all that it starts, to the first cores.
func (b *bench) useCores(ctx context.Context, cores int) error {
	if cores == b.cores {
		return nil
	}
	b.stopServer()
	b.cores = cores
	_, err := execute(ctx, nil, "taskset", "--all-tasks", "--pid", "--cpu-list", fmt.Sprint("0-", cores-1), strconv.Itoa(os.Getpid()))
	return err
}

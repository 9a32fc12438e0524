// Bench measures Petri's speed targets on the built binary, each beside its peer
// from the same run. It exits with 1 if one is missed, and 2 if one cannot be measured.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"strconv"

	"github.com/dustin/go-humanize"
)

// A measure returns a figure, and what it was worked out from.
type measure func(context.Context, *bench) (figure float64, detail string, err error)

type goal struct {
	text, unit string
	met        func(figure float64) bool
}

func atLeast(bound float64, unit string) goal {
	return goal{">= " + number(bound) + unit, unit, func(figure float64) bool { return figure >= bound }}
}

func atMost(bound float64, unit string) goal {
	return goal{"<= " + number(bound) + unit, unit, func(figure float64) bool { return figure <= bound }}
}

func noGoal(unit string) goal { return goal{"none", unit, func(float64) bool { return true }} }

// number keeps three significant digits.
func number(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return humanize.Commaf(rounded)
}

func main() {
	petri := flag.String("petri", "bin/petri", "the binary to measure")
	only := flag.String("only", "", "measure only the targets whose names match this regular expression")
	wide := flag.Bool("wide", false, "measure every language through every interface, in place of the targets")
	flag.Parse()
	log.SetFlags(0)
	pattern, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	b, err := newBench(*petri)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	report := reportTargets
	if *wide {
		report = reportWide
	}
	status := report(ctx, b, pattern)
	stop()
	b.close()
	os.Exit(status)
}

func reportTargets(ctx context.Context, b *bench, pattern *regexp.Regexp) (status int) {
	const row = "%-22s %16s  %-18s %-7s %s\n"
	fmt.Printf("%s/%s, %d cores. A ratio is the peer's CPU time per item over Petri's, start-up aside.\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Printf(row, "TARGET", "FIGURE", "GOAL", "", "FROM")
	for _, t := range targets {
		if !pattern.MatchString(t.name) || ctx.Err() != nil {
			continue
		}
		switch figure, detail, err := t.measure(ctx, b); {
		case err != nil:
			status = 2
			fmt.Printf(row, t.name, "", t.goal.text, "ERROR", err)
		case t.goal.met(figure):
			fmt.Printf(row, t.name, number(figure)+t.goal.unit, t.goal.text, "", detail)
		default:
			status = max(status, 1)
			fmt.Printf(row, t.name, number(figure)+t.goal.unit, t.goal.text, "MISSED", detail)
		}
	}
	return status
}

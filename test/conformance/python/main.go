// Command python runs samples of the test suites of CPython, numpy, pandas and
// scipy in the sandbox. It fails if a test fails that known-failures.txt does
// not explain.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/runtimes/engine"
	"github.com/petri-run/petri/runtimes/python"
	"github.com/petri-run/petri/runtimes/python/files"
	"github.com/petri-run/petri/runtimes/sandbox"
)

var (
	staged   = flag.String("staged", "", "the directory that stage.sh printed")
	only     = flag.String("only", "", "run the files that match this regular expression")
	match    = flag.String("match", "", "run the tests whose names contain this")
	all      = flag.Bool("all", false, "run every test of each file, not a sample")
	report   = flag.String("report", os.DevNull, "write every result to this file, as JSON Lines")
	cacheDir = flag.String("cache-dir", "", "where compiled images are kept")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	layer, err := files.Read(os.DirFS(*staged), "python")
	if err != nil {
		return fmt.Errorf("read the staged tests: %w", err)
	}
	if *cacheDir == "" {
		if *cacheDir, err = engine.DefaultCacheDir(); err != nil {
			return err
		}
	}
	out, err := os.Create(*report)
	if err != nil {
		return err
	}
	defer out.Close()

	interpreter := python.New(sandbox.NewHost(*cacheDir), layer)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "suite\tfiles\tpassed\tknown failures\tnew failures\tskipped\tunavailable\ttoo slow\t")
	surprises := 0
	for _, s := range suites {
		byFile, err := s.run(ctx, interpreter, json.NewEncoder(out))
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		counts := tally(slices.Concat(byFile...))
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n", s.name, len(byFile),
			counts[passed], counts[known], counts[failed], counts[skipped], counts[unavailable], counts[tooSlow])
		surprises += counts[failed]
	}
	if err := table.Flush(); err != nil || surprises == 0 {
		return err
	}
	return errors.New("some failures are not in known-failures.txt")
}

func (s suite) names() ([]string, error) {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pattern := range s.files {
		found, err := fs.Glob(os.DirFS(*staged), pattern)
		if err != nil || len(found) == 0 {
			return nil, errors.Join(err, fmt.Errorf("nothing matches %s", pattern))
		}
		names = append(names, found...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !wanted.MatchString(name) }), nil
}

func (s suite) run(ctx context.Context, interpreter *python.Runtime, report *json.Encoder) ([][]result, error) {
	names, err := s.names()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	script, err := interpreter.Load(ctx, []byte("import conformance, "+s.imports+"\nconformance.run(json, fetch)"), fileLimits)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	if *all {
		s.most = 0
	}
	byFile := make([][]result, len(names))
	var group errgroup.Group
	var reporting sync.Mutex
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			byFile[i] = runFile(ctx, script, job{File: name, Match: *match, Most: s.most})
			reporting.Lock()
			defer reporting.Unlock()
			return reportFile(byFile[i], report)
		})
	}
	return byFile, group.Wait()
}

func reportFile(results []result, report *json.Encoder) error {
	for _, r := range results {
		if r.Outcome == failed && !isKnown(r) {
			log.Printf("FAILED %s::%s\n%s\n", r.File, r.Test, r.Detail)
		}
		if err := report.Encode(r); err != nil {
			return err
		}
	}
	return nil
}

func tally(results []result) map[string]int {
	counts := map[string]int{}
	for _, r := range results {
		if r.Outcome == failed && isKnown(r) {
			r.Outcome = known
		}
		counts[r.Outcome]++
	}
	return counts
}

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
)

// The outcomes of a test. An unavailable one needs files, threads or a module
// that is not built.
const (
	started     = "started"
	passed      = "passed"
	skipped     = "skipped"
	unavailable = "unavailable"
	tooSlow     = "too slow"
	failed      = "failed"
)

// yieldsPerTest stops a test after about two seconds of work, at the same point on every machine.
const yieldsPerTest = 600

var fileLimits = api.Limits{TimeoutMS: time.Hour.Milliseconds(), MemoryBytes: api.MaxMemoryBytes}.WithDefaults()

type result struct {
	File    string `json:"file"`
	Test    string `json:"test"`
	Outcome string `json:"outcome"`
	Detail  string `json:"detail,omitempty"`
}

// job is what conformance.py is asked to run.
type job struct {
	File  string `json:"file"`
	Match string `json:"match"`
	Most  int    `json:"most"`
	// Done counts the sampled tests that earlier instances got through.
	Done int `json:"done"`
}

// runFile runs the job's tests as one item. After a test that ends the
// instance, it goes on in a new one.
func runFile(ctx context.Context, script runtimes.Script, j job) []result {
	var results []result
	for {
		j.Done = len(results)
		more, crashedInTest := runInstance(ctx, script, j)
		if results = append(results, more...); !crashedInTest {
			return results
		}
	}
}

func runInstance(ctx context.Context, script runtimes.Script, j job) (results []result, crashedInTest bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	current, yields := result{File: j.File, Test: "(whole file)"}, -30*yieldsPerTest // collecting takes longer
	data, _ := json.Marshal(j)                                                       //nolint:errchkjson // plain fields
	outcome := script.Run(ctx, &runtimes.Item{
		Data: data, Limits: fileLimits, Now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC),
		Fetch: func(_ context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
			yields = 0
			err := json.Unmarshal(request.Body, &current)
			if current.Outcome != started {
				results = append(results, current)
			}
			return &api.FetchResponse{}, err
		},
		Yield: func() {
			if yields++; yields > yieldsPerTest {
				cancel()
			}
		},
	})
	log.Printf("%s: %d tests in %.1f s", j.File, len(results), outcome.CodeMS/1000)
	if outcome.Error == nil {
		return results, false
	}
	crashedInTest = current.Outcome == started
	current.Outcome = outcomeOfCrash(outcome.Error)
	current.Detail = fmt.Sprintf("%s\n%v", strings.Join(outcome.Logs[max(0, len(outcome.Logs)-20):], "\n"), outcome.Error)
	return append(results, current), crashedInTest
}

func outcomeOfCrash(failure *api.Error) string {
	switch {
	case failure.Code == api.CodeCancelled:
		return tooSlow
	case failure.Code == api.CodeMemoryLimit, strings.Contains(failure.Message, "tried to sleep"):
		return unavailable
	default:
		return failed
	}
}

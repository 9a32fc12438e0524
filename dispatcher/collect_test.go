package dispatcher_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
	"github.com/petri-run/petri/dispatcher"
	"github.com/petri-run/petri/executor"
	"github.com/petri-run/petri/test/stack"
)

func finished(c *stack.Caller, batch api.Batch) bool {
	return stack.Get[api.Batch](c, "/v1/batches/"+batch.ID).State.Final()
}

func TestAnyMixOfPrefixesShedsAndRepeatsGivesEachItemOneOutcome(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	s.Dispatcher(dispatcher.Config{}).AwaitExecutors(1) // its view of a task goes stale
	batch := c.Submit(stack.Numbers(700)...)
	random := rand.New(rand.NewPCG(3, 4))
	for !finished(c, batch) {
		task, inputs := fake.pull()
		if random.IntN(8) == 0 {
			fake.ask(wire.SubjectShed, wire.Shed{Task: task.ID, Keep: 1 + random.IntN(len(inputs))}.Encode())
		}
		var racers sync.WaitGroup
		for range 3 {
			report := echoed(task, inputs[:min(len(inputs), random.IntN(2*len(inputs)+1))])
			racers.Go(func() { fake.report(report) })
		}
		racers.Wait()
	}
	c.RequireBilled(c.RequireNumbers(batch))
	assert.Zero(t, count(t, s, "tasks"))
}

func TestNothingOfAFaultyReportIsStored(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	last := func(outcome api.Outcome) func(*wire.Report) []byte {
		return func(r *wire.Report) []byte {
			r.Outcomes[len(r.Outcomes)-1] = outcome
			return r.Encode()
		}
	}
	faults := map[string]func(*wire.Report) []byte{
		"cut short":        func(r *wire.Report) []byte { return r.Encode()[:30] },
		"trailing bytes":   func(r *wire.Report) []byte { return append(r.Encode(), 0) },
		"too many":         func(r *wire.Report) []byte { r.Outcomes = append(r.Outcomes, r.Outcomes[0]); return r.Encode() },
		"no output":        last(api.Outcome{}),
		"forged members":   last(api.Outcome{Output: []byte(`1,"index":0`)}),
		"two lines":        last(api.Outcome{Output: []byte("[\n]")}),
		"not UTF-8":        last(api.Outcome{Output: []byte("\"\xff\"")}),
		"output too large": last(api.Outcome{Output: []byte(`"` + strings.Repeat("x", api.DefaultOutputBytes) + `"`)}),
		"logs too large":   last(api.Outcome{Output: []byte("1"), Logs: []string{strings.Repeat("x", 2<<20)}}),
		"negative charge":  last(api.Outcome{Output: []byte("1"), CodeMS: -5}),
		"unknown code":     last(api.Outcome{Error: &api.Error{Code: "oops"}}),
		"forged cancel":    last(api.Outcome{Error: &api.Error{Code: api.CodeCancelled}}),
	}
	var envelopes []api.Envelope
	for name, spoil := range faults {
		batch := c.Submit(stack.Numbers(2)...)
		report := echoed(fake.pull())
		report.Outcomes[0].Output = []byte(`"wrong"`)
		fake.ask(wire.SubjectReport, spoil(report))
		require.Empty(t, c.Results(batch.ID, ""), name)
		for !finished(c, batch) {
			fake.report(echoed(fake.pull()))
		}
		envelopes = append(envelopes, c.RequireNumbers(batch)...)
	}
	assert.EqualValues(t, len(faults), c.Dispatcher.Metric("petri_reports_refused_total"))

	fake.report(&wire.Report{Task: uuid.New(), Outcomes: []api.Outcome{{Output: []byte("1"), CodeMS: 1}}})
	_, err := fake.link.Request(t.Context(), stack.Patience, wire.SubjectReport, []byte("noise"))
	assert.ErrorContains(t, err, "decode report")
	c.RequireBilled(envelopes)
	assert.Zero(t, count(t, s, "tasks"))
}

func TestAChargeIsCappedByTheLimits(t *testing.T) {
	t.Parallel()
	_, c, fake := startWithFake(t)
	batch := c.Submit(stack.Numbers(1)...)
	task, _ := fake.pull()
	fake.report(&wire.Report{Task: task.ID, Outcomes: []api.Outcome{{Output: []byte("0"), CodeMS: 1e12, Fuel: 1 << 62}}})
	e := c.RequireNumbers(batch)[0]
	assert.Equal(t, []any{60100.0, stack.Echo().Limits.Fuel}, []any{e.CodeMS, e.Fuel})
}

func TestAnItemThatNeverGetsAValidOutcomeFailsAlone(t *testing.T) {
	t.Parallel()
	_, c, fake := startWithFake(t)
	batch := c.Submit(stack.Item("0"), stack.Item(`"cursed"`), stack.Item("2"))
	for !finished(c, batch) {
		report := echoed(fake.pull())
		for i, outcome := range report.Outcomes {
			if string(outcome.Output) == `"cursed"` {
				report.Outcomes[i].Output = []byte("{")
			}
		}
		fake.report(report)
	}
	assert.Equal(t, []api.Code{"ok", api.CodeExecutorCrashed, "ok"}, stack.Codes(c.Results(batch.ID, "")))
}

func TestAnAcknowledgementWithoutAReportLosesNothing(t *testing.T) {
	t.Parallel()
	s, c, fake := startWithFake(t)
	batch := c.Submit(stack.Numbers(10)...)
	fake.pull()
	s.Executor(executor.Config{})
	c.RequireBilled(c.RequireNumbers(batch))
	assert.Positive(t, c.Dispatcher.Metric("petri_tasks_republished_total"))
}

func TestAReportAfterACancelChangesNothing(t *testing.T) {
	t.Parallel()
	_, c, fake := startWithFake(t)
	batch := c.Submit(stack.Numbers(2)...)
	report := echoed(fake.pull())
	require.Equal(t, http.StatusOK, c.Call("POST /v1/batches/"+batch.ID+"/cancel", nil).Status)
	fake.report(report)
	results := c.Results(batch.ID, "")
	assert.Equal(t, []api.Code{api.CodeCancelled, api.CodeCancelled}, stack.Codes(results))
	c.RequireBilled(results)
}

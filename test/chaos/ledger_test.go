package chaos

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

// The scripts echo each item's number, so an outcome shows whose it is. The loop
// keeps executors busy for long enough that a fault finds them at work.
var scripts = map[string]api.ScriptSpec{
	"work": {Language: api.JavaScript, Source: `
		for (let i = 0; i < 3000; i++);
		if (json.n % 97 == 0) throw new Error("item " + json.n);
		return json.pad ? [json.n, json.pad] : json.n;`},
	"rule": {Language: api.JSONLogic, Source: `{"var": "n"}`},
}

// copies is how many names each script has. They are enough for small chunks to share tasks.
const copies = 21

// padding makes an item and its result larger than a NATS message.
var padding = strings.Repeat("x", 1200_000)

// item is the item numbered n, and the output or the end of the message that it must give.
func item(n int) (script, data, output, message string) {
	script, data, output = "work", fmt.Sprintf(`{"n":%d}`, n), fmt.Sprint(n)
	switch {
	case n%5 == 0:
		script = "rule"
	case n%97 == 0:
		output, message = "", fmt.Sprint("item ", n)
	case n%9973 == 1:
		data, output = fmt.Sprintf(`{"n":%d,"pad":"%s"}`, n, padding), fmt.Sprintf(`[%d,"%s"]`, n, padding)
	}
	return fmt.Sprint(script, n%copies), data, output, message
}

func checkEnvelope(n, index int, got api.Envelope) error {
	script, _, output, message := item(n)
	right := got.Index == int64(index) && string(got.ID) == fmt.Sprint(n) && got.Script == script && string(got.Output) == output
	if !right || (got.Error != nil) != (message != "") || got.Error != nil && !strings.HasSuffix(got.Error.Message, message) {
		return fmt.Errorf("item %d at index %d has the envelope %.400s", n, index, got.AppendJSON(nil))
	}
	return nil
}

// ledger is one tenant's own account of what it sent and what it was told.
type ledger struct {
	petri *client.Client
	tally *tally

	mu      sync.Mutex
	batches map[string][]api.Envelope
}

// submit sends the items from first on as one batch, and follows its results.
func (l *ledger) submit(ctx context.Context, first, count int) error {
	batch, err := l.petri.SubmitStream(ctx, client.Stream{Write: func(w io.Writer) error {
		lines := bufio.NewWriter(w)
		for n := first; n < first+count; n++ {
			script, data, _, _ := item(n)
			fmt.Fprintf(lines, `{"id":%d,"script":%q,"data":%s}`+"\n", n, script, data)
		}
		return lines.Flush()
	}})
	if err != nil {
		return fmt.Errorf("submit from item %d: %w", first, err)
	}
	var seen []api.Envelope
	for envelope, err := range l.petri.Results(ctx, batch.ID, client.ResultOptions{Follow: true}) {
		if err == nil {
			err = checkEnvelope(first+len(seen), len(seen), envelope)
		}
		if err != nil {
			return fmt.Errorf("batch %s: %w", batch.ID, err)
		}
		seen = append(seen, envelope)
		l.tally.answered.Add(1)
	}
	if len(seen) != count {
		return fmt.Errorf("batch %s has %d results for %d items", batch.ID, len(seen), count)
	}
	return l.record(batch.ID, seen)
}

// run sends item n on the interactive lane.
func (l *ledger) run(ctx context.Context, n int) error {
	script, data, _, _ := item(n)
	result, err := l.petri.Run(ctx, api.Item{ID: fmt.Append(nil, n), Script: script, Data: []byte(data)})
	if err == nil {
		err = checkEnvelope(n, 0, result.Envelope)
	}
	if err != nil {
		return fmt.Errorf("run item %d: %w", n, err)
	}
	return l.record(result.Batch, []api.Envelope{result.Envelope})
}

func (l *ledger) record(batch string, envelopes []api.Envelope) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.batches[batch] != nil {
		return fmt.Errorf("two submits were given batch %s", batch)
	}
	l.batches[batch] = envelopes
	return nil
}

// audit compares the server's books with the ledger, and returns how many items are in them.
func (l *ledger) audit(t *testing.T) int64 {
	var items, failed, microseconds int64
	for id, seen := range l.batches {
		var stored []api.Envelope
		for envelope, err := range l.petri.Results(t.Context(), id, client.ResultOptions{}) {
			require.NoError(t, err)
			stored = append(stored, envelope)
			microseconds += int64(math.Round(envelope.CodeMS * 1000))
			if items++; !envelope.Success {
				failed++
			}
		}
		require.Len(t, stored, len(seen), "batch %s", id)
		for i := range seen {
			require.Equal(t, seen[i], stored[i], "an outcome of batch %s changed after it was read", id)
		}
	}

	for filter := (client.BatchFilter{}); ; {
		page, err := l.petri.Batches(t.Context(), filter)
		require.NoError(t, err)
		for _, batch := range page.Batches {
			require.NotEmpty(t, l.batches[batch.ID], "batch %s was accepted, but its submitter was given another", batch.ID)
			require.Equal(t, api.StateDone, batch.State)
			require.EqualValues(t, len(l.batches[batch.ID]), batch.Succeeded+batch.Failed)
		}
		if filter.Before = page.Next; page.Next == "" {
			break
		}
	}

	usage, err := l.petri.Usage(t.Context(), client.UsageFilter{})
	require.NoError(t, err)
	require.Equal(t, items, usage.Items, "items billed")
	require.Equal(t, microseconds, int64(math.Round(usage.CodeMS*1000)), "microseconds billed")
	failures, err := l.petri.Failures(t.Context(), api.FailureFilter{}, 1)
	require.NoError(t, err)
	require.Equal(t, failed, failures.Total, "open failures")
	return items
}

package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

type idempotencyKey struct{}

// WithIdempotencyKey sets the key of the one run, submit or replay made under
// the returned context. With a key of its own, such as a job's id, a caller
// gets the same batch again even after it has restarted.
func WithIdempotencyKey(ctx context.Context, key string) context.Context {
	return context.WithValue(ctx, idempotencyKey{}, key)
}

// creating is a request that makes a batch, once however often it is sent.
func creating(ctx context.Context, path string, body any) request {
	key, _ := ctx.Value(idempotencyKey{}).(string)
	if key == "" {
		key = rand.Text()
	}
	return request{method: http.MethodPost, path: path, json: body, idempotencyKey: key}
}

func batchPath(id string) string { return "/v1/batches/" + url.PathEscape(id) }

// Run runs one item on the interactive lane, and waits for it.
func (c *Client) Run(ctx context.Context, item api.Item) (api.RunResult, error) {
	return call[api.RunResult](ctx, c, creating(ctx, scriptPath(item.Script)+"/run", item))
}

// Submit sends a batch of up to [api.MaxRequestItems]. With Wait, the batch
// comes back with its results.
func (c *Client) Submit(ctx context.Context, batch api.BatchRequest) (api.Batch, error) {
	return c.create(ctx, creating(ctx, "/v1/batches", batch), batch.Wait)
}

// Stream is a batch of any size.
type Stream struct {
	// Write writes the items as NDJSON. It is called once per attempt, must write
	// the same each time, and must return w's error. If it fails, nothing is accepted.
	Write func(w io.Writer) error
	// Script, and Version or Release, apply to the items that lack them.
	Script  string
	Version int
	Release string
	api.BatchOptions
}

// SubmitStream is Submit in bounded memory. To keep the results so too, leave
// Wait unset and follow [Client.Results].
func (c *Client) SubmitStream(ctx context.Context, batch Stream) (api.Batch, error) {
	r := creating(ctx, "/v1/batches", nil)
	r.stream = batch.Write
	r.query = query.Of("script", batch.Script, "version", batch.Version, "release", batch.Release,
		"wait", batch.Wait, "timeout", batch.Timeout, "now", batch.Now)
	return c.create(ctx, r, batch.Wait)
}

// create finishes a wait that a server cut short because it was shutting down.
func (c *Client) create(ctx context.Context, r request, wait bool) (api.Batch, error) {
	batch, err := call[api.Batch](ctx, c, r)
	if err != nil || !wait || int64(len(batch.Results)) == batch.Total {
		return batch, err
	}
	var results []api.Envelope
	for envelope, err := range c.Results(ctx, batch.ID, ResultOptions{Follow: true, Wait: true}) {
		if err != nil {
			return batch, err
		}
		results = append(results, envelope)
	}
	finished, err := c.Batch(ctx, batch.ID)
	if err != nil {
		return batch, err
	}
	finished.Results = results
	return finished, nil
}

// Batch returns a batch's progress.
func (c *Client) Batch(ctx context.Context, id string) (api.Batch, error) {
	return call[api.Batch](ctx, c, get(batchPath(id), nil))
}

// BatchFilter selects a page of batches. A zero field means the server's default.
type BatchFilter struct {
	Lane  api.Lane
	Limit int
	// Before is the Next of the page before.
	Before string
}

// Batches lists batches, newest first.
func (c *Client) Batches(ctx context.Context, filter BatchFilter) (api.BatchList, error) {
	parameters := query.Of("lane", filter.Lane, "limit", filter.Limit, "before", filter.Before)
	return call[api.BatchList](ctx, c, get("/v1/batches", parameters))
}

// Item returns one item as it was accepted, with its result if it has one.
func (c *Client) Item(ctx context.Context, batch string, index int64) (api.StoredItem, error) {
	return call[api.StoredItem](ctx, c, get(fmt.Sprintf("%s/items/%d", batchPath(batch), index), nil))
}

// Cancel ends every item of the batch that has no outcome yet.
func (c *Client) Cancel(ctx context.Context, id string) (api.Batch, error) {
	return call[api.Batch](ctx, c, request{method: http.MethodPost, path: batchPath(id) + "/cancel"})
}

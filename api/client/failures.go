package client

import (
	"context"
	"time"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

// Failures counts the open failures by cause, in up to limit groups; 0 means the server's default.
func (c *Client) Failures(ctx context.Context, filter api.FailureFilter, limit int) (api.FailureList, error) {
	parameters := query.Of("batch", filter.Batch, "script", filter.Script, "version", filter.Version,
		"message", filter.Message, "from", filter.From, "to", filter.To, "limit", limit)
	for _, code := range filter.Codes {
		parameters.Add("code", string(code))
	}
	return call[api.FailureList](ctx, c, get("/v1/failures", parameters))
}

// Replay runs open failures again, as a new batch.
func (c *Client) Replay(ctx context.Context, replay api.ReplayRequest) (api.Batch, error) {
	path := "/v1/replays"
	if replay.Batch != "" {
		path, replay.Batch = batchPath(replay.Batch)+"/replay", ""
	}
	return c.create(ctx, creating(ctx, path, replay), replay.Wait)
}

// UsageFilter selects usage. A zero field selects all.
type UsageFilter struct {
	Script string
	// From is inclusive and To exclusive. Usage is kept by the day, in UTC.
	From, To time.Time
}

// Usage returns the tenant's totals, and their parts by day and script.
func (c *Client) Usage(ctx context.Context, filter UsageFilter) (api.Usage, error) {
	return call[api.Usage](ctx, c, get("/v1/usage", query.Of("script", filter.Script, "from", filter.From, "to", filter.To)))
}

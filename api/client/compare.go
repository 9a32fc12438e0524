package client

import (
	"context"
	"net/http"

	"github.com/petri-run/petri/api"
)

// Try runs a draft of a script on one item, and stores neither. A repeat is billed again.
func (c *Client) Try(ctx context.Context, name string, try api.TryRequest) (api.Envelope, error) {
	return call[api.Envelope](ctx, c, request{method: http.MethodPost, path: scriptPath(name) + "/try", json: try})
}

// Compare runs a candidate on a script's recent items, and reports how the
// outcomes differ from the stored ones. A repeat is billed again.
func (c *Client) Compare(ctx context.Context, name string, compare api.CompareRequest) (api.Comparison, error) {
	return call[api.Comparison](ctx, c, request{method: http.MethodPost, path: scriptPath(name) + "/compare", json: compare})
}

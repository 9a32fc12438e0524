package client

import (
	"context"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

// Account returns the key's scopes, and its tenant's limits.
func (c *Client) Account(ctx context.Context) (api.Account, error) {
	return call[api.Account](ctx, c, get("/v1/account", nil))
}

// Audit returns one page of the requests that the tenant's scripts have asked for.
func (c *Client) Audit(ctx context.Context, f api.AuditFilter) (api.AuditList, error) {
	return call[api.AuditList](ctx, c, get("/v1/audit", query.Of("batch", f.Batch, "script", f.Script, "host", f.Host,
		"denied", f.Denied, "from", f.From, "to", f.To, "before", f.Before, "limit", f.Limit)))
}

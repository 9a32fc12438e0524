package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/query"
)

func scriptPath(name string) string { return "/v1/scripts/" + url.PathEscape(name) }

// Push stores a new version of a script, unless the latest is the same.
func (c *Client) Push(ctx context.Context, name string, spec api.ScriptSpec) (api.Script, error) {
	return call[api.Script](ctx, c, request{method: http.MethodPut, path: scriptPath(name), json: spec})
}

// Script returns one version with its source; version 0 is the latest.
func (c *Client) Script(ctx context.Context, name string, version int) (api.Script, error) {
	return call[api.Script](ctx, c, get(scriptPath(name), query.Of("version", version)))
}

// Scripts lists the latest version of every script that is not archived.
func (c *Client) Scripts(ctx context.Context) ([]api.Script, error) {
	list, err := call[api.ScriptList](ctx, c, get("/v1/scripts", nil))
	return list.Scripts, err
}

// ArchivedScripts lists the latest version of every archived script.
func (c *Client) ArchivedScripts(ctx context.Context) ([]api.Script, error) {
	list, err := call[api.ScriptList](ctx, c, get("/v1/scripts", query.Of("archived", true)))
	return list.Scripts, err
}

// Archive stops a script from taking new items. Its old ones can still be replayed.
func (c *Client) Archive(ctx context.Context, name string) (api.Script, error) {
	return call[api.Script](ctx, c, request{method: http.MethodPost, path: scriptPath(name) + "/archive"})
}

// Restore undoes [Client.Archive].
func (c *Client) Restore(ctx context.Context, name string) (api.Script, error) {
	return call[api.Script](ctx, c, request{method: http.MethodPost, path: scriptPath(name) + "/restore"})
}

// Versions lists a script's versions, newest first.
func (c *Client) Versions(ctx context.Context, name string) ([]api.Script, error) {
	list, err := call[api.ScriptList](ctx, c, get(scriptPath(name)+"/versions", nil))
	return list.Scripts, err
}

// Runtimes lists the languages that live executors offer.
func (c *Client) Runtimes(ctx context.Context) (api.RuntimeList, error) {
	return call[api.RuntimeList](ctx, c, get("/v1/runtimes", nil))
}

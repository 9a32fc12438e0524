package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/petri-run/petri/api"
)

func releasePath(name string) string { return "/v1/releases/" + url.PathEscape(name) }

// CreateRelease pins a version of each script under a name. A release never changes.
func (c *Client) CreateRelease(ctx context.Context, name string, versions map[string]int) (api.Release, error) {
	return call[api.Release](ctx, c, request{method: http.MethodPut, path: releasePath(name), json: api.ReleaseSpec{Scripts: versions}})
}

// Release returns one release.
func (c *Client) Release(ctx context.Context, name string) (api.Release, error) {
	return call[api.Release](ctx, c, get(releasePath(name), nil))
}

// Releases lists the releases, by name.
func (c *Client) Releases(ctx context.Context) ([]api.Release, error) {
	list, err := call[api.ReleaseList](ctx, c, get("/v1/releases", nil))
	return list.Releases, err
}

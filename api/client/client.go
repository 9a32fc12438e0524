// Package client calls a Petri server. Every call is safe to repeat, and is
// repeated by the client itself through restarts, outages and throttling:
// whatever creates a batch carries an idempotency key, so it is run and billed once.
//
// An error that the server reports is an [*api.Problem]. An item that fails is
// no error: its envelope says why.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/petri-run/petri/api"
)

// DefaultRetryFor is how long a new client keeps trying.
const DefaultRetryFor = time.Minute

// Client is safe for concurrent use. Set its fields before the first call.
type Client struct {
	// HTTP sends the requests. It should have no Timeout, since a call may wait for a whole batch.
	HTTP *http.Client
	// RetryFor is how long a call keeps trying after its first failure; 0 means never.
	RetryFor time.Duration
	// OnRetry, if set, is told of each failure that will be retried.
	OnRetry func(error)

	url, key string
}

// New makes a client for the server at baseURL, such as "https://petri.example".
func New(baseURL, apiKey string) *Client {
	transport := &http.Transport{
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: dialTimeout,
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
	}
	// A redirect would take the key to an address that the caller never named.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		HTTP: &http.Client{Transport: transport, CheckRedirect: stay}, RetryFor: DefaultRetryFor,
		url: strings.TrimRight(baseURL, "/"), key: apiKey,
	}
}

// Healthy reports whether the server's process answers.
func (c *Client) Healthy(ctx context.Context) error { return c.probe(ctx, "/healthz") }

// Ready reports whether the server can take work.
func (c *Client) Ready(ctx context.Context) error { return c.probe(ctx, "/readyz") }

func (c *Client) probe(ctx context.Context, path string) error {
	return c.do(ctx, get(path, nil), func(body io.Reader) error {
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

type request struct {
	method, path   string
	query          url.Values
	idempotencyKey string
	// At most one of these is the body. The second writes NDJSON, once per attempt.
	json   any
	stream func(io.Writer) error
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

// call sends r and decodes the answer.
func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	err = c.do(ctx, r, func(body io.Reader) error {
		text, err := io.ReadAll(body)
		if err != nil {
			return transient{error: err}
		}
		if err := json.Unmarshal(text, &answer, api.LenientJSON); err != nil {
			return fmt.Errorf("%s does not answer as Petri does: %w", c.url, err)
		}
		return nil
	})
	return answer, err
}

func (c *Client) do(ctx context.Context, r request, read func(io.Reader) error) error {
	return c.retry(ctx, func() error { return c.attempt(ctx, r, read) })
}

func (c *Client) attempt(ctx context.Context, r request, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	req, err := c.build(ctx, r, cancel)
	if err != nil {
		return err
	}
	response, err := c.HTTP.Do(req)
	if err != nil {
		return cmp.Or(context.Cause(ctx), classify(err))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(response)
	}
	return read(response.Body)
}

// build calls abort if a streamed body cannot be produced.
func (c *Client) build(ctx context.Context, r request, abort func(error)) (*http.Request, error) {
	header := http.Header{"Authorization": {"Bearer " + c.key}}
	if r.idempotencyKey != "" {
		header.Set("Idempotency-Key", r.idempotencyKey)
	}
	var body io.Reader
	switch {
	case r.json != nil:
		text, err := json.Marshal(r.json, api.LenientJSON, jsontext.PreserveRawStrings(true))
		if err != nil {
			return nil, fmt.Errorf("encode the request: %w", err)
		}
		header.Set("Content-Type", "application/json")
		body = bytes.NewReader(text)
	case r.stream != nil:
		header.Set("Content-Type", "application/x-ndjson")
		body = pipe(ctx, r.stream, abort)
	}
	address := c.url + r.path
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, body)
	if err != nil {
		return nil, err
	}
	req.Header = header
	return req, nil
}

// pipe breaks the body off when write fails, so that the server accepts none of it.
func pipe(ctx context.Context, write func(io.Writer) error, abort func(error)) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { reader.Close() })
	go func() {
		err := write(writer)
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			abort(err)
		}
		writer.CloseWithError(err)
	}()
	return reader
}

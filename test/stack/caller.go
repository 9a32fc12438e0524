package stack

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// Caller sends a tenant's requests exactly as given, and never retries.
type Caller struct {
	Tenant     Tenant
	Dispatcher *Dispatcher
	t          testing.TB
	client     *http.Client
}

// Caller calls this dispatcher as a tenant.
func (d *Dispatcher) Caller(tenant Tenant) *Caller {
	c := &Caller{Tenant: tenant, Dispatcher: d, t: d.stack.T, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: Patience}}
	c.t.Cleanup(c.client.CloseIdleConnections)
	return c
}

// Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
	t      testing.TB
}

// Open sends a request such as "GET /v1/usage". Headers are names and values in turn.
func (c *Caller) Open(ctx context.Context, route string, body io.Reader, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.Dispatcher.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Tenant.Secret)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return c.client.Do(request)
}

// Call is Open for a body that is a string, nil, or a value to send as JSON.
func (c *Caller) Call(route string, body any, headers ...string) Answer {
	c.t.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, err := json.Marshal(body)
		require.NoError(c.t, err)
		text = string(encoded)
	}
	response, err := c.Open(c.t.Context(), route, strings.NewReader(text), headers...)
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer := Answer{Status: response.StatusCode, Header: response.Header, t: c.t}
	answer.Body, err = io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return answer
}

// Decode requires an answer to have this status, and returns its body.
func Decode[T any](a Answer, status int) (value T) {
	a.t.Helper()
	require.Equal(a.t, status, a.Status, "%.500s", a.Body)
	require.NoError(a.t, json.Unmarshal(a.Body, &value, api.LenientJSON))
	return value
}

// Get reads a resource that must exist.
func Get[T any](c *Caller, path string) T {
	c.t.Helper()
	return Decode[T](c.Call("GET "+path, nil), http.StatusOK)
}

// Push stores a script.
func (c *Caller) Push(name string, spec api.ScriptSpec) api.Script {
	c.t.Helper()
	return Decode[api.Script](c.Call("PUT /v1/scripts/"+name, spec), http.StatusOK)
}

// Run runs one item on the interactive lane.
func (c *Caller) Run(item api.Item) api.RunResult {
	c.t.Helper()
	return Decode[api.RunResult](c.Call("POST /v1/scripts/"+item.Script+"/run", item), http.StatusOK)
}

// Submit queues a batch.
func (c *Caller) Submit(items ...api.Item) api.Batch {
	c.t.Helper()
	return Decode[api.Batch](c.Call("POST /v1/batches", api.BatchRequest{Items: items}), http.StatusAccepted)
}

// SubmitAndWait returns a batch with its results.
func (c *Caller) SubmitAndWait(items ...api.Item) api.Batch {
	c.t.Helper()
	return Decode[api.Batch](c.Call("POST /v1/batches?wait=true", api.BatchRequest{Items: items}), http.StatusOK)
}

// Results reads a batch's envelopes, with a query such as "follow=true".
func (c *Caller) Results(batch, query string) (envelopes []api.Envelope) {
	c.t.Helper()
	answer := c.Call("GET /v1/batches/"+batch+"/results?"+query, nil)
	require.Equal(c.t, http.StatusOK, answer.Status, "%.500s", answer.Body)
	for line := range bytes.Lines(answer.Body) {
		envelopes = append(envelopes, Decode[api.Envelope](Answer{Body: line, t: c.t}, 0))
	}
	return envelopes
}

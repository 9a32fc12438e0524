package httpapi_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/dispatcher/httpapi"
	"github.com/petri-run/petri/store"
	"github.com/petri-run/petri/test/stack"
)

// A probe is a request about what [populate] makes. For the tenant that has it, each succeeds.
type probe struct{ route, query, body string }

const (
	draft = `"language": "javascript", "source": "return {n: 1}"`
	// secret is in the tenant's scripts, inputs, results, failures and audit, and in no probe.
	secret = "s3cr3t"
)

// The probes that read come first, and those that change scripts last.
var probes = []probe{
	{route: "GET /v1/scripts"},
	{route: "GET /v1/scripts", query: "archived=true"},
	{route: "GET /v1/scripts/{name}", query: "version=1"},
	{route: "GET /v1/scripts/{name}/versions"},
	{route: "GET /v1/releases"},
	{route: "GET /v1/releases/{name}"},
	{route: "GET /v1/batches", query: "lane=bulk&limit=1"},
	{route: "GET /v1/batches/{id}"},
	{route: "GET /v1/batches/{id}/results", query: "follow=true"},
	{route: "GET /v1/batches/{id}/items/{index}"},
	{route: "GET /v1/failures", query: "script=shared&code=script_error"},
	{route: "GET /v1/failures", query: "batch={id}"},
	{route: "GET /v1/usage", query: "script=shared"},
	{route: "GET /v1/audit"},
	{route: "GET /v1/audit", query: "batch={id}&denied=true"},
	{route: "GET /v1/account"},
	{route: "GET /v1/runtimes"},
	{route: "POST /v1/scripts/{name}/try", body: `{` + draft + `, "batch": "{id}", "index": 0}`},
	{route: "POST /v1/scripts/{name}/compare", body: `{` + draft + `}`},
	{route: "POST /v1/scripts/{name}/compare", body: `{` + draft + `, "batch": "{id}"}`},
	{route: "POST /v1/batches/{id}/cancel"},
	{route: "POST /v1/batches/{id}/replay", body: `{"wait": true}`},
	{route: "POST /v1/replays", body: `{"script": "shared", "wait": true}`},
	{route: "POST /v1/scripts/{name}/run", body: `{"upstream": [{"name": "a", "kind": "macro", "output": 1}], "device": {"id": 1}}`},
	{route: "POST /v1/batches", body: `{"wait": true, "items": [{"script": "shared", "data": 1}, {"script": "shared", "release": "shared", "data": 1}]}`},
	{route: "POST /api/v1/macros/execute-batch", body: `{"items": [{"id": "a", "macro_id": "shared", "workbook_version_id": "shared", "data": 1}]}`},
	{route: "POST /api/v1/macros/{id}/execute", body: `{"data": 1}`},
	{route: "POST /v1/scripts/{name}/archive"},
	{route: "POST /v1/scripts/{name}/restore"},
	{route: "PUT /v1/releases/{name}", body: `{"scripts": {"shared": 1}}`},
	{route: "PUT /v1/scripts/{name}", body: `{` + draft + `}`},
}

func (p probe) send(c *stack.Caller, batch string) stack.Answer {
	fill := strings.NewReplacer("macros/{id}", "macros/shared", "{name}", "shared", "{id}", batch, "{index}", "0").Replace
	var headers []string
	if p.route == "POST /v1/scripts/{name}/run" { // so that a leak would be a 409
		headers = []string{"Idempotency-Key", "shared-" + batch}
	}
	return c.Call(fill(p.route+"?"+p.query), fill(p.body), headers...)
}

// populate gives a tenant something of every kind, and returns a batch with a failure.
func populate(t *testing.T, c *stack.Caller) string {
	script := api.ScriptSpec{Language: api.JavaScript, Source: `
		await fetch("http://` + secret + `.invalid/").catch(() => {});
		if (json === "fail") throw new Error("` + secret + `");
		return {said: "` + secret + `"}`}
	c.Push("shared", script)
	c.Push(secret, script)
	stack.Decode[api.Script](c.Call("POST /v1/scripts/"+secret+"/archive", nil), http.StatusOK)
	stack.Decode[api.Release](c.Call("PUT /v1/releases/shared", `{"scripts": {"shared": 1}}`), http.StatusOK)
	batch := c.SubmitAndWait(api.Item{Script: "shared", Data: []byte(`"` + secret + `"`)}, api.Item{Script: "shared", Data: []byte(`"fail"`)})
	require.Equal(t, []api.Code{"ok", api.CodeScriptError}, stack.Codes(batch.Results))
	return batch.ID
}

// incidental matches what differs between any two requests: ids, times and the caller's own name.
var incidental = regexp.MustCompile(`[0-9a-f-]{36}|\d{4}-\d\d-\d\dT[0-9:.]+Z|key_\w+|stranger-\d`)

func transcript(c *stack.Caller, batch string, some []probe) (answers []string) {
	for _, p := range some {
		answer := p.send(c, batch)
		answers = append(answers, http.StatusText(answer.Status)+" "+incidental.ReplaceAllString(string(answer.Body), "*"))
	}
	return answers
}

func TestEveryRouteIsProbed(t *testing.T) {
	probed := map[string]bool{}
	for _, p := range probes {
		probed[p.route] = true
	}
	assert.ElementsMatch(t, httpapi.Routes(), slices.Collect(maps.Keys(probed)))
}

func TestNoRouteReadsChangesOrDetectsAnotherTenant(t *testing.T) {
	s, owner := stack.Start(t)
	alone := transcript(owner.Dispatcher.Caller(s.Tenant("stranger-1")), uuid.NewString(), probes)

	batch := populate(t, owner)
	stack.Decode[api.RunResult](owner.Call("POST /v1/scripts/shared/run", `{"data": 2}`, "Idempotency-Key", "shared-"+batch), http.StatusOK)
	reads := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return !strings.HasPrefix(p.route, "GET") })
	before := transcript(owner, batch, reads)
	beside := transcript(owner.Dispatcher.Caller(s.Tenant("stranger-2")), batch, probes)
	for i, p := range probes {
		assert.Equal(t, alone[i], beside[i], "%v tells that the other tenant exists", p)
		assert.NotContains(t, beside[i], secret, p)
	}
	assert.Equal(t, before, transcript(owner, batch, reads), "a stranger changed something")

	// The probes do reach the data, given the right key.
	for i, answer := range transcript(owner, batch, probes) {
		if probes[i].route != "GET /v1/runtimes" {
			assert.NotEqual(t, alone[i], answer, probes[i])
		}
	}
}

func loadDocument(t *testing.T, c *stack.Caller) *openapi3.T {
	answer := c.Call("GET /openapi.json", nil, "Authorization", "")
	require.Equal(t, http.StatusOK, answer.Status, "%s", answer.Body)
	document, err := openapi3.NewLoader().LoadFromData(answer.Body)
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	return document
}

func operationOf(document *openapi3.T, route string) *openapi3.Operation {
	method, path, _ := strings.Cut(route, " ")
	return document.Paths.Value(path).GetOperation(method)
}

// forbidExtras makes a member that the document lacks an error.
func forbidExtras(schema *openapi3.SchemaRef) {
	if schema == nil {
		return
	}
	forbidExtras(schema.Value.Items)
	for _, property := range schema.Value.Properties {
		schema.Value.AdditionalProperties.Has = new(false)
		forbidExtras(property)
	}
}

func requireFits(t *testing.T, media *openapi3.MediaType, body []byte, p probe) {
	require.NotNil(t, media, "%v has an undocumented content type", p)
	for line := range bytes.Lines(body) {
		var value any
		require.NoError(t, json.Unmarshal(line, &value), p)
		require.NoError(t, media.Schema.Value.VisitJSON(value), p)
	}
}

func TestOpenAPIDescribesTheHandlers(t *testing.T) {
	s, owner := stack.Start(t)
	document, batch := loadDocument(t, owner), populate(t, owner)
	var documented []string
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.Security != nil && len(*operation.Security) == 0 {
				assert.Equal(t, http.StatusOK, owner.Call(method+" "+path, nil, "Authorization", "").Status, path)
			} else {
				documented = append(documented, method+" "+path)
			}
		}
	}
	require.ElementsMatch(t, httpapi.Routes(), documented)
	assert.Len(t, document.Components.Schemas["Code"].Value.Enum, len(api.Codes()))
	for _, schema := range document.Components.Schemas {
		forbidExtras(schema)
	}

	stranger := owner.Dispatcher.Caller(s.Tenant("stranger"))
	for _, p := range probes {
		operation := operationOf(document, p.route)
		for parameter := range strings.SplitSeq(p.query, "&") {
			if name, _, ok := strings.Cut(parameter, "="); ok {
				assert.NotNil(t, operation.Parameters.GetByInAndName("query", name), p)
			}
		}
		if p.body != "" {
			requireFits(t, operation.RequestBody.Value.Content.Get("application/json"), []byte(p.body), p)
		}
		for _, c := range []*stack.Caller{owner, stranger} {
			answer := p.send(c, batch)
			response := operation.Responses.Status(answer.Status)
			if c == stranger && answer.Status >= http.StatusBadRequest {
				response = operation.Responses.Default()
			}
			require.NotNil(t, response, "%v: %d %s", p, answer.Status, answer.Body)
			requireFits(t, response.Value.Content.Get(answer.Header.Get("Content-Type")), answer.Body, p)
		}
	}
}

func TestEachRouteTakesTheScopesThatTheDocumentGives(t *testing.T) {
	s, owner := stack.Start(t)
	document := loadDocument(t, owner)
	for _, scope := range api.Scopes() {
		key, err := s.Store.CreateKey(t.Context(), owner.Tenant.ID, store.KeySpec{Scopes: []api.Scope{scope}})
		require.NoError(t, err)
		c := owner.Dispatcher.Caller(stack.Tenant{Secret: key.Secret})
		for _, p := range probes {
			operation := operationOf(document, p.route)
			allowed := slices.Contains(operation.Extensions["x-scopes"].([]any), any(string(scope))) && operation.Extensions["x-all-scopes"] == nil
			assert.Equal(t, allowed, p.send(c, uuid.NewString()).Status != http.StatusForbidden, "%v with %s", p, scope)
		}
		_, err = s.Store.RevokeKey(t.Context(), key.ID)
		require.NoError(t, err)
		for _, p := range probes {
			assert.Equal(t, http.StatusUnauthorized, p.send(c, uuid.NewString()).Status, "%v with a revoked key", p)
		}
	}
}

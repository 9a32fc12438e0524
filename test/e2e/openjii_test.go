package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/dispatcher/signature"
)

const executeBatch = "/api/v1/macros/execute-batch"

func TestAPythonClientOfOpenJIIWorksUnchanged(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	c.ok("script", "push", "echo", c.write("echo.js", `return {old: json}`))
	c.ok("release", "create", "7c9e6679-7425-40de-944b-e07fc1f90ae7", "echo")
	c.ok("script", "push", "echo", c.write("echo.js", `if (json === "spin") for (;;); return json === 0 ? [] : {json, ctx}`), "--timeout", "60s")
	key := c.newKey("--signing", "--id", "databricks-"+c.name)
	c.env = append(c.env, "PETRI_KEY_ID="+key.ID, "PETRI_KEY_SECRET="+key.Secret)
	post := func(path, payload string) string {
		return c.piping(payload).example(python(), "pipeline/signed.py", path)
	}

	require.JSONEq(t, `{"success": true, "errors": ["there is no script named \"gone\""], "results": [
		{"id": "a", "macro_id": "echo", "success": true, "output": {"json": {"z": 1, "unit": "µmol\n\u0001", "🌱": 1e-7, "（": null}, "ctx": {}}},
		{"id": "a", "macro_id": "echo", "success": true, "output": {"json": {"b": 1, "a": "µ"}, "ctx": {"k": 2}}},
		{"id": "b", "macro_id": "echo", "success": true, "output": {"old": {"sample": [1]}}},
		{"id": "c", "macro_id": "echo", "success": true, "output": {"json": {"n": 1}, "ctx": {}},
		 "warnings": ["dropped 2 of the entries of sample; only the first was used"]},
		{"id": "d", "macro_id": "echo", "success": true, "output": {"json": {"sample": "leaf"}, "ctx": {}}},
		{"id": "e", "macro_id": "echo", "success": true, "output": {"json": "plain text", "ctx": {}}},
		{"id": "f", "macro_id": "echo", "success": false, "code": "invalid_input", "error": "empty-envelope: the data's sample is an empty array"},
		{"id": "g", "macro_id": "echo", "success": false, "code": "invalid_output", "error": "the macro's result must be an object"},
		{"id": "h", "macro_id": "gone", "success": false, "code": "script_not_found", "error": "there is no script named \"gone\""}
	]}`, post(executeBatch, `{"timeout": 60, "items": [
		{"macro_id": "echo", "id": "a", "data": {"z": 1.0, "unit": "µmol\n\u0001", "🌱": 1e-7, "（": null}, "workbook_version_id": null, "extra": 1},
		{"macro_id": "echo", "id": "a", "data": "{\"b\": 1.0, \"a\": \"µ\"}", "context": "{\"k\": 2}"},
		{"macro_id": "echo", "id": "b", "data": {"sample": {"sample": [1]}}, "workbook_version_id": "7c9e6679-7425-40de-944b-e07fc1f90ae7"},
		{"macro_id": "echo", "id": "c", "data": "{\"sample\": [{\"n\": 1}, 2, 3]}"},
		{"macro_id": "echo", "id": "d", "data": {"sample": "leaf"}},
		{"macro_id": "echo", "id": "e", "data": "plain text"},
		{"macro_id": "echo", "id": "f", "data": {"sample": []}},
		{"macro_id": "echo", "id": "g", "data": 0},
		{"macro_id": "gone", "id": "h", "data": {}}
	]}`))
	require.JSONEq(t, `{"success": true, "results": [{"id": "a", "macro_id": "echo", "success": true, "output": {"json": {"n": 1}, "ctx": {}}}]}`,
		post(executeBatch, `{"items": "[{\"id\": \"a\", \"macro_id\": \"echo\", \"data\": \"{\\\"n\\\": 1}\"}]", "timeout": 60}`))
	require.JSONEq(t, `{"macro_id": "echo", "success": true, "output": {"json": 1.5, "ctx": {"k": 2}}}`,
		post("/api/v1/macros/echo/execute", `{"data": {"sample": [1.5]}, "context": {"k": 2}, "timeout": 60}`))
	require.Contains(t, post(executeBatch, `{"items": [{"macro_id": "echo", "data": "spin"}], "timeout": 1}`), "deadline_exceeded")
}

func TestOnlyAFreshAndRightSignaturePasses(t *testing.T) {
	t.Parallel()
	c := newCustomer(t)
	signing, plain, revoked := c.newKey("--signing"), c.newKey(), c.newKey("--signing")
	c.operator.ok("key", "revoke", revoked.ID)
	const item = `{"id": "a", "macro_id": "m", "data": 1.0}`
	const body = `{"items": [` + item + `]}`
	sign := func(id, secret string, age time.Duration, body string) http.Header {
		at := fmt.Sprint(time.Now().Add(-age).Unix())
		return http.Header{signature.HeaderKeyID: {id}, signature.HeaderTimestamp: {at}, signature.HeaderSignature: {signature.Sign(secret, at, []byte(body))}}
	}
	status := func(path string, header http.Header, body string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, sharedServer(t).URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		return response.StatusCode
	}

	require.Equal(t, http.StatusOK, status(executeBatch, sign(signing.ID, signing.Secret, 2*time.Minute, body), body))
	for name, header := range map[string]http.Header{
		"no headers":     {},
		"no signature":   {signature.HeaderKeyID: {signing.ID}, "Authorization": {"Bearer " + plain.Secret}},
		"wrong secret":   sign(signing.ID, plain.Secret, 0, body),
		"another body":   sign(signing.ID, signing.Secret, 0, strings.Replace(body, "1.0", "1", 1)),
		"stale":          sign(signing.ID, signing.Secret, 6*time.Minute, body),
		"in the future":  sign(signing.ID, signing.Secret, -10*time.Minute, body),
		"unknown key":    sign("key_unknown", signing.Secret, 0, body),
		"revoked key":    sign(revoked.ID, revoked.Secret, 0, body),
		"a bearer key":   sign(plain.ID, plain.Secret, 0, body),
		"a blank secret": sign(plain.ID, "", 0, body),
	} {
		require.Equal(t, http.StatusUnauthorized, status(executeBatch, header, body), name)
		require.Equal(t, http.StatusUnauthorized, status("/api/v1/macros/m/execute", header, body), name)
	}
	require.Equal(t, http.StatusUnauthorized, status("/v1/batches", sign(signing.ID, signing.Secret, 0, body), body))
	for _, bad := range []string{
		`{"items": []}`, `{"items": "nonsense"}`, `{"items": {}}`, `[]`, `{"items": [`, `{"timeout": 61, "items": [` + item + `]}`,
		`{"timeout": 0, "items": [` + item + `]}`, `{"items": [` + strings.Repeat(item+",", 5000) + item + `]}`,
	} {
		require.Equal(t, http.StatusBadRequest, status(executeBatch, sign(signing.ID, signing.Secret, 0, bad), bad), "%.80s", bad)
	}
}

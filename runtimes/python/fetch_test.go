package python_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/runtimes"
	"github.com/petri-run/petri/test/cases"
)

func TestFetchSendsARequestAndReadsTheAnswer(t *testing.T) {
	var requests []*api.FetchRequest
	outcome := cases.RunOne(t, runtime(t), `
fetch('https://example.com/raw', 'put', body=b'\xff\n')
r = fetch('https://example.com/a?b=1#c', params={'q': 'µ m', 'n': [1, 2]}, headers={'X-Key': 7}, json={'at': {3}})
return [r.status, r.ok, r.url, r.headers['Vary'], r.text, r.json(), len(r.content)]`,
		runtimes.Item{Fetch: func(_ context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
			requests = append(requests, request)
			return &api.FetchResponse{
				Status: 201, URL: "https://example.com/z", Headers: [][2]string{{"vary", "a"}, {"VARY", "b"}}, Body: []byte("[\n\"é\"]"),
			}, nil
		}})
	require.Nil(t, outcome.Error)
	require.JSONEq(t, `[201, true, "https://example.com/z", "a, b", "[\n\"é\"]", ["é"], 7]`, string(outcome.Output))
	require.Equal(t, []*api.FetchRequest{
		{Method: "PUT", URL: "https://example.com/raw", Headers: [][2]string{}, Body: []byte("\xff\n")},
		{
			Method: "POST", URL: "https://example.com/a?b=1&q=%C2%B5+m&n=1&n=2", Body: []byte(`{"at": [3]}`),
			Headers: [][2]string{{"X-Key", "7"}, {"content-type", "application/json"}},
		},
	}, requests)
}

func TestAFailedFetchRaises(t *testing.T) {
	item := runtimes.Item{Fetch: func(_ context.Context, request *api.FetchRequest) (*api.FetchResponse, error) {
		if request.URL == "https://example.com/missing" {
			return &api.FetchResponse{Status: 404}, nil
		}
		return nil, errors.New("the host is not allowed")
	}}
	for call, message := range map[string]string{
		"fetch('https://example.org/')":                           "FetchError: the host is not allowed",
		"fetch('https://example.com/missing').raise_for_status()": "FetchError: the server answered with status 404",
		"fetch('https://example.com/', body={'a': 1})":            "TypeError: fetch: body must be str or bytes, not dict; use json= for other values",
		"fetch('https://example.com/', json=object())":            "TypeError: fetch: a value in json is of type object, which has no JSON form",
	} {
		failure := cases.RunOne(t, runtime(t), "x = 1\n"+call, item).Error
		require.Equal(t, message, failure.Message)
		require.Equal(t, 2, failure.Line)
	}
	require.Contains(t, output(t, "try:\n    fetch('https://example.com/')\nexcept FetchError as error:\n    return str(error)"), "denied")
}

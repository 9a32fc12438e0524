package dispatcher_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/stack"
)

// These measure the queue alone, for profiling: the script costs next to nothing,
// and the fixture's Postgres does not flush.

func BenchmarkSingleRun(b *testing.B) {
	_, c := start(b)
	var times []time.Duration
	for b.Loop() {
		started := time.Now()
		require.Equal(b, http.StatusOK, c.Call("POST /v1/scripts/echo/run", `{"data": 1}`).Status)
		times = append(times, time.Since(started))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
}

func BenchmarkBatch(b *testing.B) {
	const items = 100_000
	_, c := start(b)
	body := strings.Repeat(`{"id":"item","script":"echo","data":{"a":12,"b":30.5}}`+"\n", items)
	for b.Loop() {
		batch := stack.Decode[api.Batch](c.Call("POST /v1/batches", body, ndjson...), http.StatusAccepted)
		response, err := c.Open(b.Context(), "GET /v1/batches/"+batch.ID+"/results?follow=true", nil)
		require.NoError(b, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(b, err)
		require.NoError(b, response.Body.Close())
	}
	b.ReportMetric(float64(b.N*items)/b.Elapsed().Seconds(), "items/s")
}

package client_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
)

// serve starts a server whose handler is told which attempt it has, from 1.
func serve(t *testing.T, handle func(attempt int, w http.ResponseWriter, r *http.Request)) (*client.Client, *atomic.Int64) {
	t.Helper()
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(int(attempts.Add(1)), w, r)
	}))
	t.Cleanup(server.Close)
	return client.New(server.URL+"/", "key"), &attempts
}

func TestARetriedSubmitRepeatsItsKeyAndBody(t *testing.T) {
	requests := make(chan string, 8)
	petri, _ := serve(t, func(attempt int, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.Header.Get("Idempotency-Key") + " " + r.URL.RawQuery + " " + string(body)
		switch attempt {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			fmt.Fprint(w, `{"id":"b"}`)
		}
	})
	stream := client.Stream{Script: "sum", Write: func(w io.Writer) error {
		_, err := io.WriteString(w, `{"data":1}`)
		return err
	}}
	for range 2 {
		batch, err := petri.SubmitStream(t.Context(), stream)
		require.NoError(t, err)
		require.Equal(t, "b", batch.ID)
	}
	first := <-requests
	require.Regexp(t, `^\w{26} script=sum \{"data":1\}$`, first)
	for range 3 {
		require.Equal(t, first, <-requests)
	}
	require.NotEqual(t, first, <-requests, "another submit has another key")
}

func TestLastingRefusalsAreNotRetried(t *testing.T) {
	for status, body := range map[int]string{
		http.StatusUnprocessableEntity: `{"detail":"no"}`,
		http.StatusServiceUnavailable:  `{"detail":"no","code":"runtime_unavailable"}`,
		http.StatusTemporaryRedirect:   ``,
	} {
		petri, attempts := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
		_, err := petri.Push(t.Context(), "s", api.ScriptSpec{})
		var problem *api.Problem
		require.ErrorAs(t, err, &problem)
		require.Equal(t, status, problem.Status)
		require.EqualValues(t, 1, attempts.Load())
	}
}

func TestRetriesEndWithTheServersWords(t *testing.T) {
	petri, attempts := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		fmt.Fprint(w, `{"detail":"the backlog is full"}`)
	})
	_, err := petri.Submit(t.Context(), api.BatchRequest{})
	require.EqualError(t, err, "the backlog is full")
	require.EqualValues(t, 1, attempts.Load())
}

func TestAStreamThatFailsNeverEndsCleanly(t *testing.T) {
	petri, _ := serve(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		assert.Error(t, err)
	})
	broken := errors.New("the disk is on fire")
	_, err := petri.SubmitStream(t.Context(), client.Stream{Write: func(w io.Writer) error {
		_, _ = io.WriteString(w, strings.Repeat("{}\n", 10_000))
		return broken
	}})
	require.ErrorIs(t, err, broken)
}

func TestResultsComeOnceEachWhereverTheStreamBreaks(t *testing.T) {
	const total = 300
	petri, attempts := serve(t, func(attempt int, w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.URL.Query().Get("from"))
		var text strings.Builder
		for i := from; i < total; i++ {
			fmt.Fprintf(&text, `{"index":%d,"success":true,"output":"%s"}`+"\n", i, strings.Repeat("x", i*i))
		}
		if attempt > 4 {
			fmt.Fprint(w, text.String())
			return
		}
		fmt.Fprint(w, text.String()[:rand.New(rand.NewPCG(1, uint64(attempt))).IntN(text.Len()/2)])
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	petri.RetryFor = 100 * time.Millisecond // less than four pauses, so progress must renew it
	next := 0
	for envelope, err := range petri.Results(t.Context(), "b", client.ResultOptions{Follow: true}) {
		require.NoError(t, err)
		require.EqualValues(t, next, envelope.Index)
		require.Len(t, envelope.Output, next*next+2)
		next++
	}
	require.Equal(t, total, next)
	require.EqualValues(t, 5, attempts.Load())
}

func TestAWaitThatIsCutShortIsFinished(t *testing.T) {
	petri, _ := serve(t, func(attempt int, w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, []string{
			`{"id":"b","state":"running","total":1}`,
			`{"index":0,"success":true,"output":12345678901234567890}`,
			`{"id":"b","state":"done","total":1,"succeeded":1}`,
		}[attempt-1])
	})
	batch, err := petri.Submit(t.Context(), api.BatchRequest{BatchOptions: api.BatchOptions{Wait: true}})
	require.NoError(t, err)
	require.Equal(t, api.StateDone, batch.State)
	require.Equal(t, "12345678901234567890", string(batch.Results[0].Output))
}

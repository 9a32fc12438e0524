//go:build linux

package limits

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/test/system"
)

// crowd sends a request count times at once. Each answer must be a 200 of at least size bytes. It returns their sizes.
func (c tenant) crowd(t *testing.T, count int, build func() request, size int) []int64 {
	sizes := make([]int64, count)
	var clients sync.WaitGroup
	for i := range sizes {
		clients.Go(func() {
			response, err := c.open(t.Context(), build())
			if !assert.NoError(t, err) {
				return
			}
			defer response.Body.Close()
			sizes[i], err = io.Copy(io.Discard, response.Body)
			assert.NoError(t, err)
			assert.Equal(t, http.StatusOK, response.StatusCode)
		})
	}
	clients.Wait()
	assert.GreaterOrEqual(t, slices.Min(sizes), int64(size))
	return sizes
}

// settle waits until the dispatcher has done what it can: its memory has stopped growing.
func (s *server) settle() {
	for last := 0; s.dispatcher.peak() > last+4*MiB; time.Sleep(time.Second) {
		last = s.dispatcher.peak()
	}
}

// servesOthers requires that another tenant's largest item still gets through.
func (s *server) servesOthers(t *testing.T) {
	s.newTenant(t).runRows(t, []way{byBatch, bySingleRuns}, job{script: echo}, row{"another tenant", text(10 * MiB), gives(text(10 * MiB))})
}

// stall is the end of a body that never comes.
type stall struct{ ctx context.Context }

func (s stall) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func TestUploadsThatStallHoldABoundedPartOfMemory(t *testing.T) {
	onlyIfHeavy(t)
	c := ownServer(t, caps{GiB, 256 * MiB}).newTenant(t)
	name := c.push(t, echo)
	ctx, hangUp := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for i := range 700 {
		r := request{route: submitRoute(name), body: io.MultiReader(around(`{"items":[{"data":"`, "a", MiB-KiB, ""), stall{ctx})}
		if i%2 == 0 {
			r = r.ndjson()
		}
		clients.Go(func() {
			if response, err := c.open(ctx, r); err == nil {
				response.Body.Close()
				t.Errorf("a stalled upload got the answer %s", response.Status)
			}
		})
	}
	c.settle()
	c.servesOthers(t)
	c.runRows(t, []way{bySingleRuns}, job{script: echo}, row{"the tenant's own small item", "7", gives("7")})

	hangUp()
	clients.Wait()
	c.runRows(t, []way{byNDJSON}, job{script: echo}, row{"afterwards", text(2 * MiB), gives(text(2 * MiB))})
}

func TestReadersThatStallHoldABoundedPartOfMemory(t *testing.T) {
	for kind, path := range map[string]string{
		"results": "/v1/batches/%s/results?wait=true&limit=4", "an item": "/v1/batches/%s/items/1", "a script": "/v1/scripts/large?%s",
		"a download from the console": "/batches/%s/items/1/json",
	} {
		t.Run(kind, func(t *testing.T) {
			if kind != "results" {
				onlyIfHeavy(t)
			}
			c := ownServer(t, caps{2 * GiB, 512 * MiB}).newTenant(t)
			c.answers(t, http.StatusOK, script{language: api.JavaScript, source: "/*" + strings.Repeat("\x01", MiB-4) + "*/"}.push("large"))
			batch := decode[api.Batch](t, c.answers(t, http.StatusOK, batchOf(c.push(t, echo), repeated(`{"data":7},{"data":`+text(10*MiB)+`}`, 2), `{"data":7}`)))
			session := c.signIn(t, KiB)
			read := func() request { return call("GET "+fmt.Sprintf(path, batch.ID), "").with("Cookie", session) }

			alone := c.crowd(t, 1, read, 6*(MiB-4))

			ctx, hangUp := context.WithCancel(t.Context())
			var clients sync.WaitGroup
			for range 200 {
				clients.Go(func() {
					if response, err := c.open(ctx, read()); err == nil {
						<-ctx.Done()
						response.Body.Close()
					}
				})
			}
			c.settle()
			// These wait for room part way through, and must neither repeat nor lose a line.
			clients.Go(func() { assert.Equal(t, slices.Repeat(alone, 4), c.crowd(t, 4, read, 0)) })
			c.servesOthers(t)
			c.runRows(t, []way{bySingleRuns}, job{script: echo}, row{"the tenant's own small item", "7", gives("7")})

			hangUp()
			clients.Wait()
		})
	}
}

func TestManyRequestsAtOnce(t *testing.T) {
	onlyIfHeavy(t)
	item, small := `{"data":`+text(10*MiB)+`}`, `{"items":[`+repeated("{}", 10_000)+`]}`
	batch := `{"items":[` + repeated(item, 12) + `]}`
	for kind, load := range map[string]struct {
		count, answerSize int
		build             func(script string) request
	}{
		"batches":     {8, 120 * MiB, func(s string) request { return call(submitRoute(s), batch) }},
		"streams":     {40, 20 * MiB, func(s string) request { return call(submitRoute(s), item+"\n"+item).ndjson() }},
		"single runs": {80, 10 * MiB, func(s string) request { return call("POST /v1/scripts/"+s+"/run", item) }},
		"empty items": {300, 10_000, func(s string) request { return call(submitRoute(s), small) }},
	} {
		t.Run(kind, func(t *testing.T) {
			c := ownServer(t, caps{2 * GiB, GiB}).newTenant(t)
			name := c.push(t, echo)
			c.crowd(t, load.count, func() request { return load.build(name) }, load.answerSize)
		})
	}
}

func TestManyReplaysOfALargeItemAtOnce(t *testing.T) {
	onlyIfHeavy(t)
	c := ownServer(t, caps{GiB, 512 * MiB}).newTenant(t)
	c.await(t, batchOf(c.push(t, script{language: api.JSONLogic, source: `{"throw": "no"}`}), `{"data":`+text(10*MiB)+`}`))
	c.crowd(t, 60, func() request { return call("POST /v1/replays?wait=true", "{}") }, 300)
}

func TestEveryResultAtTheLimit(t *testing.T) {
	onlyIfHeavy(t)
	const count = 100
	s := script{language: api.JavaScript, source: `return "a".repeat(json - 2)`, limits: api.Limits{TimeoutMS: 60_000}}
	c := ownServer(t, caps{512 * MiB, 512 * MiB}).newTenant(t)
	name, item := c.push(t, s), fmt.Sprintf(`{"data":%d}`, 10*MiB)
	c.crowd(t, 1, func() request { return batchOf(name, repeated(item, count)) }, count*10*MiB)
}

func TestSingleRunsWhoseCallersDoNotReadHoldABoundedPartOfMemory(t *testing.T) {
	onlyIfHeavy(t)
	s := script{language: api.JavaScript, source: `return "a".repeat(json - 2)`, limits: api.Limits{TimeoutMS: 60_000}}
	c, count := ownServer(t, caps{1536 * MiB, GiB}).newTenant(t), 150
	run, proceed := "POST /v1/scripts/"+c.push(t, s)+"/run", make(chan struct{})
	var clients sync.WaitGroup
	for range count {
		clients.Go(func() {
			response, err := c.open(t.Context(), call(run, fmt.Sprintf(`{"data":%d}`, 10*MiB)))
			if assert.NoError(t, err) {
				defer response.Body.Close()
				<-proceed
				read, _ := io.Copy(io.Discard, response.Body)
				assert.Greater(t, read, int64(10*MiB))
			}
		})
	}
	assert.NoError(t, system.Await(t.Context(), func() error {
		if used := decode[struct{ Items int }](t, c.answers(t, http.StatusOK, call("GET /v1/usage", ""))); used.Items < count {
			return fmt.Errorf("%d items have run", used.Items)
		}
		return nil
	}))
	close(proceed)
	clients.Wait()
}

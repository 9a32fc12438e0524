//go:build linux

package limits

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/client"
	"github.com/petri-run/petri/dispatcher/signature"
)

const macroRoute = "POST /api/v1/macros/execute-batch"

func macroBatch(script string, count int) string {
	return `{"items":[` + numbered(`{"macro_id":"`+script+`","data":{"n":%d}}`, count) + `]}`
}

func TestTheLimitsOfARequest(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	name := c.push(t, echo)
	one, run := `{"items":[{"data":7}]}`, "POST /v1/scripts/"+name+"/run"
	c.await(t, call(submitRoute(name), one))
	compare := func(member string) func(int) request {
		return func(n int) request {
			return call("POST /v1/scripts/"+name+"/compare", fmt.Sprintf(`{"language":"jsonlogic","source":"1",%q:%d}`, member, n))
		}
	}
	page := func(path string) func(int) request {
		return func(n int) request { return call(fmt.Sprintf("GET %s?limit=%d", path, n), "") }
	}
	bodyOf := func(r request) func(int) request {
		body, _ := io.ReadAll(r.body)
		return func(n int) request { return call(r.route, padded(string(body), n)) }
	}
	// A body of unknown length cannot be refused by its header.
	streamed := func(build func(int) request) func(int) request {
		return func(n int) request {
			r := build(n)
			r.body = io.MultiReader(r.body)
			return r
		}
	}
	release, draft := call("PUT /v1/releases/r", `{"scripts":{"`+name+`":1}}`), `{"language":"jsonlogic","source":"1","data":1}`

	const tooLarge, bad, unacceptable = http.StatusRequestEntityTooLarge, http.StatusBadRequest, http.StatusUnprocessableEntity
	for _, limit := range []struct {
		name    string
		most    int
		build   func(n int) request
		status  int
		message string
	}{
		{"items", 10_000, func(n int) request { return batchOf(name, repeated(`{"data":7}`, n)) }, tooLarge, "over 10000 items"},
		{"a batch's body", 128 * MiB, bodyOf(call(submitRoute(name), one)), tooLarge, "over 134217728 bytes"},
		{"a batch's streamed body", 128 * MiB, streamed(bodyOf(call(submitRoute(name), one))), tooLarge, "over 134217728 bytes"},
		{"a single run's body", 128 * MiB, bodyOf(call(run, `{"data":7}`)), tooLarge, "over 134217728 bytes"},
		{"a macro batch's body", 128 * MiB, bodyOf(call(macroRoute, macroBatch(name, 1))), tooLarge, "over 134217728 bytes"},
		{"a push's body", 64 * MiB, bodyOf(echo.push("s")), tooLarge, "over 67108864 bytes"},
		{"a draft's body", 64 * MiB, bodyOf(call("POST /v1/scripts/s/try", draft)), tooLarge, "over 67108864 bytes"},
		{"a release's body", 4 * MiB, bodyOf(release), tooLarge, "over 4194304 bytes"},
		{"a replay's body", 64 * KiB, streamed(bodyOf(call("POST /v1/replays?wait=true", "{}"))), tooLarge, "over 65536 bytes"},
		{"a batch's timeout", 365 * 24 * 3600, func(n int) request { return call(fmt.Sprint(submitRoute(name), "&timeout=", n), one) }, bad, "to 31536000 seconds"},
		{"an idempotency key", 255, func(n int) request {
			return call(run, `{"data":7}`).with("Idempotency-Key", strings.Repeat("k", n))
		}, bad, "at most 255"},
		{"a script's name", 128, func(n int) request { return echo.push(strings.Repeat("s", n)) }, bad, "1 to 128"},
		{"a release's name", 128, func(n int) request {
			return call("PUT /v1/releases/"+strings.Repeat("r", n), `{"scripts":{"`+name+`":1}}`)
		}, bad, "1 to 128"},
		{"allowed hosts", 100, func(n int) request {
			s := echo
			s.hosts = strings.Split(numbered("h%d.test", n), ",")
			return s.push("s")
		}, unacceptable, "allow_hosts has over 100 entries"},
		{"macros", 5_000, func(n int) request { return call(macroRoute, macroBatch(name, n)) }, bad, "1 to 5000 items"},
		{"macros in a string", 5_000, func(n int) request {
			return call(macroRoute, `{"items":`+encode("["+repeated(`{"macro_id":"`+name+`","data":{}}`, n)+"]")+`}`)
		}, bad, "1 to 5000 items"},
		{"a macro's timeout", 60, func(n int) request {
			return call("POST /api/v1/macros/"+name+"/execute", fmt.Sprintf(`{"data":{},"timeout":%d}`, n))
		}, bad, "1 to 60 seconds"},
		{"a comparison's items", 10_000, compare("items"), bad, "1 to 10000"},
		{"a comparison's timeout", 600, compare("timeout"), bad, "to 600 seconds"},
		{"a page of batches", 1_000, page("/v1/batches"), bad, "0 to 1000"},
		{"a page of failures", 1_000, page("/v1/failures"), bad, "0 to 1000"},
		{"a page of the audit", 1_000, page("/v1/audit"), bad, "0 to 1000"},
	} {
		if limit.most > 10*MiB && limit.name != "a batch's body" && !*heavy {
			continue
		}
		t.Run(limit.name, func(t *testing.T) {
			answer := c.answers(t, http.StatusOK, limit.build(limit.most))
			assert.False(t, strings.Contains(answer, `"success":false`), "%.500s", answer)
			// As curl does, so that a refusal does not race with the upload.
			c.rejects(t, limit.status, limit.message, limit.build(limit.most+1).with("Expect", "100-continue"))
		})
	}

	t.Run("headers", func(t *testing.T) {
		c.answers(t, http.StatusOK, call("GET /v1/account", "").with("X-Filler", strings.Repeat("a", 63*KiB)))
		c.answers(t, http.StatusRequestHeaderFieldsTooLarge, call("GET /v1/account", "").with("X-Filler", strings.Repeat("a", 73*KiB)))
	})
}

func TestNDJSONTakesMoreThanAJSONBody(t *testing.T) {
	c, count := sharedServer(t).newTenant(t), 10_001
	size := sized(3, 14*KiB)
	outcomes := byNDJSON.run(t, c, job{script: echo, data: slices.Repeat([]string{text(size)}, count)})
	require.Len(t, outcomes, count)
	for _, outcome := range outcomes {
		gives(text(size))(t, outcome)
	}
}

func TestAReleasesScripts(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	const format = "%0128d"
	release := func(count int) request {
		return call("PUT /v1/releases/r", "{\"scripts\": {"+numbered("\n        \""+format+"\": 1", count)+"}}")
	}
	c.rejects(t, http.StatusBadRequest, "1 to 10000 names", release(10_001))

	t.Run("at, and a batch of them all", func(t *testing.T) {
		onlyIfHeavy(t)
		items := make([]string, 10_000)
		petri := client.New(c.URL, c.key)
		var pushes errgroup.Group
		pushes.SetLimit(16)
		for i := range items {
			items[i] = fmt.Sprintf(`{"script":"`+format+`","release":"r","data":0}`, i)
			pushes.Go(func() error {
				_, err := petri.Push(t.Context(), fmt.Sprintf(format, i), api.ScriptSpec{Language: api.JSONLogic, Source: fmt.Sprint(i)})
				return err
			})
		}
		require.NoError(t, pushes.Wait())
		c.spends(t, time.Minute)
		c.answers(t, http.StatusOK, release(10_000))
		outcomes := c.await(t, batchOf("", items...))
		require.Len(t, outcomes, len(items))
		for i, outcome := range outcomes {
			gives(fmt.Sprint(i))(t, outcome)
		}
	})
}

type signingKey struct{ ID, Secret string }

func (c tenant) signingKey(t *testing.T) signingKey {
	return decode[signingKey](t, c.operator().ok(t, "key", "create", "--signing", "--tenant", c.name))
}

func (k signingKey) sign(body string, at time.Time) request {
	timestamp := fmt.Sprint(at.Unix())
	return call(macroRoute, body).with(signature.HeaderKeyID, k.ID).with(signature.HeaderTimestamp, timestamp).
		with(signature.HeaderSignature, signature.Sign(k.Secret, timestamp, []byte(body)))
}

func TestASignaturesAge(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	key, body := c.signingKey(t), macroBatch(c.push(t, echo), 1)
	// Each margin grows or shrinks while the request is under way.
	for _, offset := range []time.Duration{-270 * time.Second, 299 * time.Second} {
		c.answers(t, http.StatusOK, key.sign(body, time.Now().Add(offset)))
	}
	for _, offset := range []time.Duration{-301 * time.Second, 330 * time.Second} {
		c.rejects(t, http.StatusUnauthorized, "within 5 minutes", key.sign(body, time.Now().Add(offset)))
	}
}

func form(route string, values url.Values, size int) request {
	body := values.Encode() + "&filler="
	return call(route, body+strings.Repeat("a", size-len(body))).with("Content-Type", "application/x-www-form-urlencoded")
}

// signIn sends a form of this size, and returns the session's cookie.
func (c tenant) signIn(t *testing.T, size int) string {
	response, err := c.open(t.Context(), form("POST /sign-in", url.Values{"key": {c.key}}, size))
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusSeeOther, response.StatusCode)
	cookie, _, _ := strings.Cut(response.Header.Get("Set-Cookie"), ";")
	return cookie
}

func TestTheConsolesForms(t *testing.T) {
	c := sharedServer(t).newTenant(t)
	assert.Contains(t, c.answers(t, http.StatusRequestEntityTooLarge, form("POST /sign-in", nil, 16*KiB+1)), "over 16384 bytes")
	session := c.signIn(t, 16*KiB)

	// A browser sends a line break as six bytes.
	source := `{"var": ""}` + strings.Repeat("\r\n", MiB-len(`{"var": ""}`))
	push := url.Values{"name": {"s"}, "language": {"jsonlogic"}, "source": {source}, "do": {"push"}}
	c.answers(t, http.StatusSeeOther, form("POST /new-script", push, 8*MiB).with("Cookie", session))
	gives("7")(t, c.await(t, batchOf("s", `{"data":7}`))[0])
	assert.Contains(t, c.answers(t, http.StatusRequestEntityTooLarge, form("POST /new-script", push, 8*MiB+1).with("Cookie", session)), "over 8388608 bytes")
}

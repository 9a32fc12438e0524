//go:build linux

package limits

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// isCutShort sends a body without end. The server hangs up after its answer, which may get lost.
func (c tenant) isCutShort(t *testing.T, status int, r request) {
	t.Helper()
	response, err := c.open(t.Context(), r)
	if err != nil {
		require.Regexp(t, "broken pipe|connection reset|closed network connection", err.Error())
		return
	}
	defer response.Body.Close()
	require.Equal(t, status, response.StatusCode)
}

func TestALineFarPastTheLimitIsNotHeld(t *testing.T) {
	size := sized(300*MiB, GiB)
	c := ownServer(t, caps{200 * MiB, 200 * MiB}).newTenant(t)
	c.memory = 200 * MiB
	name := c.push(t, echo)
	rows := []row{neighbour, {"the line", "", invalid("10485760")}, neighbour}
	for kind, piece := range map[string]string{"a string": "a", "nesting": "["} {
		t.Run(kind, func(t *testing.T) {
			if kind == "nesting" {
				onlyIfHeavy(t)
			}
			c.spends(t, 20*time.Second)
			checkRows(t, rows, c.await(t, request{route: submitRoute(name), body: around(`{"data":7}`+"\n"+`{"data":`, piece, size, "\n"+`{"data":7}`)}.ndjson()))
			for _, args := range [][]string{{"run", echo.arguments(t)[0]}, {"submit", "--wait", name}} {
				c.stdin = around("7\n", piece, size, "\n7")
				r := c.petri(t, args...)
				checkRows(t, rows, r.outcomes(t))
				assert.Less(t, r.cpu, 20*time.Second)
			}
		})
	}
}

func TestABodyWithoutEndIsCutShort(t *testing.T) {
	c := ownServer(t, caps{512 * MiB, 200 * MiB}).newTenant(t)
	c.spends(t, 20*time.Second)
	for route, limit := range map[string]int{
		"POST /v1/batches": 128 * MiB, "PUT /v1/scripts/s": 64 * MiB, "PUT /v1/releases/r": 4 * MiB, "POST /v1/replays": 64 * KiB,
	} {
		body := floodOf("[")
		c.isCutShort(t, http.StatusRequestEntityTooLarge, request{route: route, body: body})
		assert.Less(t, body.taken.Load(), int64(limit+32*MiB), "of %s, with what sockets hold", route)
	}
}

func TestAFileWithoutEndIsRefused(t *testing.T) {
	sh := shell{memory: 200 * MiB, stdin: floodOf("a")}
	sh.refuses(t, "larger than the limit of 10 MiB", "run", echo.arguments(t)[0], save(t, "items", "7"), "--context", "/dev/stdin")
}

// Each of these bodies is within its route's size, and a few bytes of it could stand for many in memory.
func TestAListFarPastItsLimitIsNotBuilt(t *testing.T) {
	list := func(route, before, element string, size int, after string) request {
		body, _ := io.ReadAll(around(before, element+",", (size-KiB)/(len(element)+1), element+after))
		return call(route, string(body))
	}
	const push = `{"language":"jsonlogic","source":"1","allow_hosts":[`
	size := sized(30*MiB, 64*MiB)
	c := ownServer(t, caps{150*MiB + 5*size, 200 * MiB}).newTenant(t)
	c.spends(t, 20*time.Second)
	c.rejects(t, http.StatusRequestEntityTooLarge, "over 10000 items", list("POST /v1/batches", `{"items":[`, "0", size, "]}"))
	c.rejects(t, http.StatusBadRequest, "1 to 5000 items", list(macroRoute, `{"items":[`, "0", size, "]}"))
	c.rejects(t, http.StatusUnprocessableEntity, "over 100 entries", list("PUT /v1/scripts/s", push, `""`, size, "]}"))
	c.rejects(t, http.StatusUnprocessableEntity, "over 100 entries", list("POST /v1/scripts/s/try", push, `""`, size, `],"data":0}`))
	c.rejects(t, http.StatusBadRequest, "1 to 10000 names", call("PUT /v1/releases/r", `{"scripts":{`+numbered(`"%x":1`, 400_000)+`}}`))

	keys := `{` + numbered(`"%x":0`, size/11) + `}`
	tried := c.answers(t, http.StatusOK, call("POST /v1/scripts/s/try", `{"language":"jsonlogic","source":"1","data":`+keys+`}`))
	invalid("the limit is 10485760")(t, decode[api.Outcome](t, tried))
	invalid("over 10000 cells")(t, c.await(t, list(submitRoute("s"), `{"items":[{"upstream":[`, "{}", 10*MiB, "]}]}"))[0])
	invalid("nests deeper")(t, c.await(t, batchOf("s", `{"data":`+nested(5*MiB)+`}`))[0])
	c.rejects(t, http.StatusBadRequest, "exceeded max depth", call("POST /v1/batches", `{"items":[{"data":`+strings.Repeat("[", size)))
}

//go:build linux

package limits

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

// shapes are awkward values of up to size bytes, which every language writes back as they came.
func shapes(size int) []row {
	rows := []row{
		{name: "one string", input: text(size)},
		{name: "escapes", input: `"` + strings.Repeat(`\u0001\"`, (size-2)/8) + `"`},
		{name: "tiny numbers", input: "[" + repeated("0", size/2-1) + "]"},
		{name: "empty arrays", input: "[" + repeated("[]", size/3-1) + "]"},
		{name: "short strings", input: "[" + numbered(`"%x"`, size/9) + "]"},
		{name: "keys", input: "{" + numbered(`"k%x":0`, size/11-1) + "}"},
		{name: "512 levels", input: "[" + repeated(nested(511), size/KiB) + "]"},
	}
	for i := range rows {
		rows[i].want = gives(rows[i].input)
	}
	return rows
}

var echoes = map[api.Language]string{api.JSONLogic: echo.source, api.JavaScript: "return json", api.Python: "return json", api.R: "return(json)"}

// Fuel is the measure, since it counts the host's work too and is the same on every machine.
func TestTheWorkOnAnItemGrowsWithItsSize(t *testing.T) {
	size := sized(MiB/2, 10*MiB)
	inEach(t, []api.Language{api.JSONLogic, api.JavaScript, api.Python, api.R}, func(t *testing.T, language api.Language) {
		c := sharedServer(t).newTenant(t)
		small, large := shapes(size/10), shapes(size)
		s := script{language: language, source: echoes[language], limits: api.Limits{TimeoutMS: 60_000, MemoryBytes: GiB}}
		outcomes := byBatch.run(t, c, job{script: s, data: inputs(slices.Concat(small, large))})
		checkRows(t, slices.Concat(small, large), outcomes)
		for i, shape := range large {
			assert.Less(t, outcomes[len(small)+i].Fuel, 25*outcomes[i].Fuel, "the fuel for ten times as much of %s", shape.name)
		}
	})
}

func TestTheDispatcherTakesAnyShape(t *testing.T) {
	onlyIfHeavy(t)
	const size = 10*MiB - KiB
	c := ownServer(t, caps{150*MiB + 50*size, 150*MiB + 50*size}).newTenant(t)
	name, key := c.push(t, script{language: api.JSONLogic, source: `{"preserve": {"n": 7}}`}), c.signingKey(t)
	seven := gives(`{"n":7}`)
	// A pass that is quadratic at this size would take hours.
	const perRequest = 5 * time.Second

	for _, shape := range append(shapes(size),
		row{name: "one key again and again", input: "{" + repeated(`"a":0`, size/6) + "}"},
		row{name: "keys out of order", input: "[" + repeated(`{"b":0,"a":0}`, size/14) + "]"},
		row{name: "keys that differ at the end", input: "{" + numbered(`"`+strings.Repeat("k", 1000)+`%x":0`, size/1010) + "}"},
		row{name: "one integer", input: strings.Repeat("7", size)},
		row{name: "one fraction", input: "0." + strings.Repeat("7", size)},
	) {
		t.Run(shape.name, func(t *testing.T) {
			c.spends(t, 3*perRequest)
			seven(t, c.await(t, batchOf(name, `{"data":`+shape.input+`}`))[0])
			seven(t, c.await(t, key.sign(`{"items":[{"macro_id":"`+name+`","data":{"sample":[`+shape.input+`]}}]}`, time.Now()))[0])
			draft := `{"language":"jsonlogic","source":"7","data":` + shape.input + `}`
			gives("7")(t, decode[api.Outcome](t, c.answers(t, http.StatusOK, call("POST /v1/scripts/s/try", draft))))
		})
	}
	for shape, item := range map[string]string{
		"cells with one name":  `{"upstream":[` + repeated(`{"name":"a","kind":"question","answer":`+text(size/10_000-50)+`}`, 10_000) + `]}`,
		"a cell's long name":   `{"upstream":[{"kind":"macro","output":1,"name":"` + strings.Repeat("a ", size/2) + `"}]}`,
		"a cell's devices":     `{"device":"1","upstream":[{"name":"a","kind":"macro","device_outputs":{` + numbered(`"%x":0`, size/11) + `}}]}`,
		"one member, repeated": `{` + repeated(`"data":0`, size/9) + `}`,
	} {
		t.Run(shape, func(t *testing.T) {
			c.spends(t, perRequest)
			seven(t, c.await(t, batchOf(name, item))[0])
		})
	}
	t.Run("10,000 missing scripts", func(t *testing.T) {
		c.spends(t, 3*perRequest)
		outcomes := c.await(t, batchOf("", numbered(`{"script":"missing%d","data":0}`, 10_000)))
		require.Len(t, outcomes, 10_000)
		fails(api.CodeScriptNotFound, "missing9999")(t, outcomes[9_999])
	})
}

func TestTheLargestBatches(t *testing.T) {
	onlyIfHeavy(t)
	const room = 128*MiB - MiB
	for name, items := range map[string]struct{ count, size int }{"many": {10_000, room / 10_000}, "large": {13, room / 13}} {
		t.Run(name, func(t *testing.T) {
			c := ownServer(t, caps{768 * MiB, 512 * MiB}).newTenant(t)
			c.spends(t, 30*time.Second)
			outcomes := byBatch.run(t, c, job{script: echo, data: slices.Repeat([]string{text(items.size)}, items.count)})
			require.Len(t, outcomes, items.count)
			for _, outcome := range outcomes {
				gives(text(items.size))(t, outcome)
			}
		})
	}
	t.Run("tiny", func(t *testing.T) {
		c, count := ownServer(t, caps{256 * MiB, 256 * MiB}).newTenant(t), 128*MiB/len(`{"data":0}`+"\n")
		c.spends(t, time.Minute)
		body := around("", `{"data":0}`+"\n", count, "")
		batch := decode[api.Batch](t, c.answers(t, http.StatusAccepted, request{route: "POST /v1/batches?script=" + c.push(t, echo), body: body}.ndjson()))
		require.EqualValues(t, count, batch.Total)
	})
}

// A signature is checked before anything shows that the caller has the key.
func TestTheLargestSignedBodies(t *testing.T) {
	size := sized(16*MiB, 128*MiB) - KiB
	for name, build := range map[string]func() string{
		"one object":   func() string { return `{"b":0,` + repeated(`"":0`, size/5) + `}` },
		"many objects": func() string { return `[` + repeated(`{"b":0,"":0}`, size/13) + `]` },
	} {
		t.Run(name, func(t *testing.T) {
			if name == "many objects" {
				onlyIfHeavy(t)
			}
			c := ownServer(t, caps{100*MiB + 10*size, 200 * MiB}).newTenant(t)
			c.spends(t, time.Minute)
			forged := c.signingKey(t).sign("{}", time.Now())
			forged.body = strings.NewReader(fmt.Sprintf(`{"items":%s}`, build()))
			c.rejects(t, http.StatusUnauthorized, "not valid", forged)
		})
	}
}

package stack

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
	"github.com/petri-run/petri/api/wire"
)

// Rule is a JSONLogic script, which loads at once.
func Rule(source string) api.ScriptSpec {
	return api.ScriptSpec{Language: api.JSONLogic, Source: source}
}

// Echo returns its data. It loops until stopped if the data is "spin", and fails if it is "fail".
func Echo() api.ScriptSpec {
	spin := "false"
	for range 8 {
		spin = fmt.Sprintf(`{"some": [[%s0], %s]}`, strings.Repeat("0,", 99), spin)
	}
	spec := Rule(`{"if": [{"===": [{"var": ""}, "spin"]}, ` + spin + `, {"===": [{"var": ""}, "fail"]}, {"throw": "asked to"}, {"var": ""}]}`)
	// With this much fuel and memory, only time stops the loop.
	spec.Limits = api.Limits{TimeoutMS: api.MaxTimeoutMS, Fuel: api.MaxTimeoutMS*api.FuelPerMS - 1}
	return spec
}

// Item is an item of the script named echo.
func Item(data string) api.Item { return api.Item{Script: "echo", Data: []byte(data)} }

// Spin is an item that [Echo] works on until its time is up; 0 means a minute.
func Spin(timeoutMS int64) api.Item {
	return api.Item{Script: "echo", Data: []byte(`"spin"`), TimeoutMS: timeoutMS}
}

// Numbers are items whose data is their index.
func Numbers(count int) []api.Item {
	items := make([]api.Item, count)
	for i := range items {
		items[i] = Item(strconv.Itoa(i))
	}
	return items
}

// RequireNumbers follows a batch of [Numbers], requires each once and in order, and returns them.
func (c *Caller) RequireNumbers(batch api.Batch) []api.Envelope {
	c.t.Helper()
	envelopes := c.Results(batch.ID, "follow=true")
	require.Equal(c.t, int(batch.Total), len(envelopes))
	for i, e := range envelopes {
		if e.Index != int64(i) || string(e.Output) != strconv.Itoa(i) {
			require.Failf(c.t, "wrong envelope", "at %d: %s", i, e.AppendJSON(nil))
		}
	}
	return envelopes
}

// RequireBilled requires the tenant's usage to be the sum of these envelopes.
func (c *Caller) RequireBilled(envelopes []api.Envelope) {
	c.t.Helper()
	want, micros := api.UsageTotals{Items: int64(len(envelopes))}, int64(0)
	for _, e := range envelopes {
		if micros += wire.Microseconds(e.CodeMS); e.Success {
			want.Succeeded++
		}
	}
	want.CodeMS, want.Failed = float64(micros)/1000, want.Items-want.Succeeded
	require.Equal(c.t, want, Get[api.Usage](c, "/v1/usage").UsageTotals)
}

// Codes lists the envelopes' error codes, with "ok" for a success.
func Codes(envelopes []api.Envelope) (codes []api.Code) {
	for _, e := range envelopes {
		if e.Error == nil {
			codes = append(codes, "ok")
		} else {
			codes = append(codes, e.Error.Code)
		}
	}
	return codes
}
